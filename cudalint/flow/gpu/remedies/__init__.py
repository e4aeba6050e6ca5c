"""What a fix can say at a given line."""
