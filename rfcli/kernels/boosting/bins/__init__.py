"""The search over bins that are made once, with a histogram for each node."""
