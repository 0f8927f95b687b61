"""Each setting once, for configs, flags, keywords, TMVA's strings and the docs."""
