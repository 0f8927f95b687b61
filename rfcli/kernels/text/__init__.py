"""Scanning the text of data and model files."""
