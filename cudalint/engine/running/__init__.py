"""The loops that lint and fix a file, and the workers that run them."""
