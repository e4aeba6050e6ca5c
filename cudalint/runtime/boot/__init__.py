"""Put first on the path of the user's program, so that each of its processes starts us."""
