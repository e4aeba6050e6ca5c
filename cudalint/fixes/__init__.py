"""Builds text edits. No code is ever reprinted, so every other byte of a file stays as it is."""
