"""What rules are declared with, and the parts that several of them share."""
