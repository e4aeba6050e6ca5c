"""Threads, processes and ranks: which GPU each has, and what all of them must do together."""
