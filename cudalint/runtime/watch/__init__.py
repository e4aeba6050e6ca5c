"""The close watch: what each operation touches, and what the clocks really hold."""
