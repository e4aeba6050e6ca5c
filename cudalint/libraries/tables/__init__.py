"""One file a package, named as it is imported. Each has `LIBRARIES`, and is found by itself."""
