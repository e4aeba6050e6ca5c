"""What a run knows of Python: its paths, its values and its files."""
