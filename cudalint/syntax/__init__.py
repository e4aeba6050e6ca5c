"""Chooses what to parse, and lowers it to operations."""
