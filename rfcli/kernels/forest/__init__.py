"""Growing a random forest's trees."""
