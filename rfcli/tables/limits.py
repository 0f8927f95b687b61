"""The largest data that rfcli takes. docs/data.md lists these."""

MAX_ROWS = 1_000_000_000
MAX_FEATURES = 4_000_000
MAX_CATEGORIES = 2_000_000  # of one feature
MAX_OUTPUTS = 10_000  # classes or targets
# Within these, sums of weighted squares neither overflow nor vanish.
MAX_TARGET = 1e100
WEIGHT_RANGE = 1e-60, 1e60
# Of an expression: its characters or, with the definitions that it uses, its operations.
MAX_EXPRESSION_LENGTH = 10_000
MAX_EXPRESSION_DEPTH = 200
