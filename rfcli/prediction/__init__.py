"""From a model and rows to answers."""
