"""How well answers match the truth. Each metric is defined once, for every command."""
