"""Data that two streams, or a stream and the host, may touch at once."""
