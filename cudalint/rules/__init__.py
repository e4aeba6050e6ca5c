"""One file a rule. Each has a `RULE`, and asks the flow analysis what it saw.

This package is imported at every start, so it imports `flow` and `fixes` only for their types.
"""
