"""From a typed table to a schema and numbers: for training, and for a model's later data."""
