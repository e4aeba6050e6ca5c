"""What the actions of the library tables do to devices, streams, events and tensors."""
