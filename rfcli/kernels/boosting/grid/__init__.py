"""The search that lays a grid of cuts in each node, as TMVA does, or tries every cut."""
