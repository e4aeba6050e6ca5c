"""Lowers code with LibCST, which knows each node's place, and any version's syntax."""
