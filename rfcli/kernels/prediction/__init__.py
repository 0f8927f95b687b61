"""Sending rows through trees."""
