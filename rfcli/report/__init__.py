"""Plots of the analyses' results, and the page that gathers them."""
