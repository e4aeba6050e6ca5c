"""Where runs start: the callers of a site, and the order for a class with no user."""
