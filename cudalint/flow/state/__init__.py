"""What a run knows: its paths, its values, and what has been queued and awaited."""
