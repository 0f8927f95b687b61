"""TMVA's weights files."""
