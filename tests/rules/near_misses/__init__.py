"""Each entry is a program with one fault, and the text to replace so that it has none."""
