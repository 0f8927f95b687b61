"""The structs that forests and boosting share.

A *code* is the rank of a value among its column's distinct values; in a column with missing values,
those have code 0.
"""

from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct

# Lanes may read and write this many elements past the end of a range, so buffers have them spare.
PADDING = 16
# Where a split sends missing values. The heavier side is known only once both children are.
GO_RIGHT, GO_LEFT, GO_HEAVIER = 0, 1, 2


class SparseRows(Struct):
    """A `tables.matrix.SparseMatrix`. An *entry* is one of its stored values."""

    n_rows: int
    n_columns: int
    row_start: Longs
    columns: Ints  # per entry; rising within a row
    values: Floats
    fill: float


class Columns(Struct):
    """The features as codes of 1, 2 or 4 bytes. Rows are in the order of `Targets.source_row`.

    A sparse matrix's columns with few stored values are *listed*: they have only the rows whose
    code is not the common one.
    """

    n_rows: int
    n_features: int
    codes: Bytes  # column after column
    codes_by_row: Bytes  # the same again row after row, if the table is large
    width: Longs  # per feature: bytes per code, or 0 if it is listed
    column_start: Longs  # per feature: where its column starts in `codes`
    row_start: Longs  # per feature: where its first code lies in `codes_by_row`
    row_width: int  # bytes per row there
    by_row_limit: int  # nodes of up to this many rows read `codes_by_row`
    values: Floats  # each feature's distinct values, rising
    value_start: Longs  # per feature: where they start in `values`
    n_values: Longs  # per feature
    sparse: Bytes  # per feature: its common code is worth leaving out
    common: Ints  # per feature: 0, or the code of zero if nearly all rows have that
    has_missing: Bytes  # per feature
    is_categorical: Bytes  # per feature; its values are then places in the list of categories
    # Of a sparse matrix
    has_lists: bool
    list_start: Longs  # per feature
    listed_rows: Ints  # rising within a feature
    listed_codes: Ints
    stored_start: Longs  # per row of the matrix, in its own order
    stored_features: Ints  # those for which the row has a value
    rows_marked_per_draw: float  # in the time that one feature's list takes to read


class Sorter(Struct):
    """`sorting.sort_keys` sorts `keys`. The rest is its scratch."""

    keys: Longs
    spare_keys: Longs
    codes: Ints
    tally: Ints


class Draft(Struct):
    """The tree being grown, with nodes numbered as they are made."""

    n_nodes: int = 0
    n_entries: int = 0
    member_room: int  # a tree that needs more is abandoned, and grown again with more
    start: Ints  # per node: its range of the grower's rows
    end: Ints
    entry_start: Ints  # per leaf's node: its range of entries
    entry_end: Ints
    member_start: Ints  # per node that splits by a subset: its range of members
    member_end: Ints
    depth: Ints
    feature: Ints  # LEAF in leaves
    left: Ints  # the right child is left + 1
    threshold: Floats
    weight: Floats
    n_rows: Ints  # per leaf's node, copies included; 0 unless a forest's rows have weights
    missing: Bytes  # GO_LEFT, GO_RIGHT or GO_HEAVIER
    n_members: int = 0
    members: Ints  # the categories that go left, split after split
    entry_output: Ints
    entry_value: Floats
    n_pending: int = 0
    pending: Ints  # the stack of nodes still to be grown
    # `write_tree` leaves these behind.
    level_order: Ints  # the nodes
    leaves: Ints  # those of them that are leaves


class Grown(Struct):
    """Finished trees, in the layout of `model.trees.Trees`."""

    n_trees: int = 0
    n_nodes: int = 0
    n_leaves: int = 0
    n_entries: int = 0
    n_subsets: int = 0
    n_members: int = 0
    tree_size: Ints
    feature: Ints
    threshold: Floats
    flags: Bytes
    subset_size: Ints
    subset_member: Ints
    leaf_weight: Floats
    leaf_rows: Ints
    leaf_size: Ints
    entry_output: Ints
    entry_value: Floats
