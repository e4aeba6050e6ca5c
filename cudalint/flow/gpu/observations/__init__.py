"""What the runs saw, by subject. The rules turn these into findings."""
