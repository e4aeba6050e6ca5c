"""What a run knows of the GPU: its objects, what is queued and awaited, and what was seen."""
