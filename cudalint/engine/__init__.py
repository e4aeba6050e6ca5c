"""Settings, discovery, workers, and the loops that lint and fix a file."""
