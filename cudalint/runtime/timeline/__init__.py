"""Host times beside GPU times, for every rank."""
