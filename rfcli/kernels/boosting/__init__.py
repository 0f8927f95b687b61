"""Boosting. Each tree needs the one before it, so threads share the rows of a node, not trees."""
