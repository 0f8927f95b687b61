"""The loops of the analyses."""
