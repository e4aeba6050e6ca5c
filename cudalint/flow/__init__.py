"""The one analysis: what is pending on which stream of which device, and what the host awaited."""
