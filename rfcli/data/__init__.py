"""Reading data, and checking what callers pass in."""
