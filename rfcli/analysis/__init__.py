"""Figures about a model and its predictions."""
