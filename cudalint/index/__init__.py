"""The facts of one file. They depend on its text alone, so they are cached by its hash."""
