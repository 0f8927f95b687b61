"""Training and prediction: the Python that allocates for the kernels and calls them."""
