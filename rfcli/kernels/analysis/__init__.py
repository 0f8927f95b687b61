"""The loops of the analyses. Each compiles when it is first needed."""
