"""From a data set to a model, here or on workers."""
