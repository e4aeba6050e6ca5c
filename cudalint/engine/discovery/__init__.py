"""Which files there are: to lint, and in the project of each."""
