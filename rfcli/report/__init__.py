"""Plots of the analyses' results."""
