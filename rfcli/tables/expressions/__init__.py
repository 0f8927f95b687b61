"""Expressions on a table's columns, in the syntax of ROOT's `TTree::Draw`.

Their text may come from a model file, so it is parsed into a tree and never run as code.
"""
