"""How good a model is: metrics, the rows that may judge it, tuning, and checks of exports."""
