"""What Python itself does: statements, expressions, calls and its own library."""
