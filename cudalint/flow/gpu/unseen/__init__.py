"""Code that is not run: which calls those are, and what is assumed of them."""
