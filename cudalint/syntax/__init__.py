"""Chooses what to parse, and lowers it to operations. The only importer of LibCST."""
