import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rfcli.training.encoding import encode_columns


def check(x):
    columns = encode_columns(x, np.zeros(x.shape[1], bool), np.arange(len(x), dtype=np.int32), 2)
    for feature, column in enumerate(x.T):
        distinct, ranks = np.unique(
            np.where(np.isnan(column), -np.inf, column), return_inverse=True
        )
        start, kind = columns.column_start[feature], f"<u{columns.width[feature]}"
        values = columns.values[columns.value_start[feature] :][: columns.n_values[feature]]
        assert np.array_equal(np.frombuffer(columns.codes, kind, len(x), start), ranks)
        assert np.array_equal(
            values, np.where(np.isinf(distinct), np.nan, distinct), equal_nan=True
        )


CELLS = st.floats(allow_infinity=False) | st.sampled_from([0.0, -0.0, 1.0, 3.0, 2.0**60, np.nan])


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=40))
def test_codes_are_ranks(rows):
    check(np.array(rows))


@pytest.mark.parametrize("n_close", [5, 70_000])
def test_values_that_differ_only_in_their_last_bits(n_close):
    rng = np.random.default_rng(0)
    close = 1 + rng.permutation(n_close) * 2.0**-52
    crowded = rng.permutation(np.concatenate([close, [-1e300, -1e300, 1e300, np.nan]]))
    check(np.column_stack([rng.normal(size=len(crowded)), crowded, np.nan_to_num(crowded)]))
