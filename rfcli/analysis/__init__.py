"""One module for each analysis."""
