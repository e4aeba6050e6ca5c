"""Tensors, arrays and modules: making them, computing with them and moving them."""
