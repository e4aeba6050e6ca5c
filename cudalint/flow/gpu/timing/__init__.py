"""What a clock or a pair of events measures, and in which unit."""
