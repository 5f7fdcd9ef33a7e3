import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from graphshape import InputError
from graphshape.features.encoding import Scale, fit_encoder


def test_mixed_columns_by_hand():
    table = pd.DataFrame(
        {"x": [1, 3, np.nan], "kind": ["a", "a", "b"], "name": list("pqr"), "same": 0.1}
    )
    encoder = fit_encoder(table)
    assert encoder(table).tolist() == [[-1, 0, 1], [1, 0, 1], [0, 1, 0]]
    assert encoder(pd.DataFrame({"kind": ["new"], "x": [4]})).tolist() == [[2, 0, 0]]
    with pytest.raises(InputError, match="missing: 'kind'"):
        encoder(table[["x"]])


def test_arrays_must_keep_their_width():
    with pytest.raises(InputError, match="2 features, not 3"):
        fit_encoder(np.eye(2))(np.eye(3))


def test_amounts_are_scaled_alike_in_any_unit():
    ether = np.random.default_rng(0).lognormal(0, 5, 500)
    scaled = Scale.fit(ether)(ether)
    assert_allclose(Scale.fit(ether * 1e18)(ether * 1e18), scaled, atol=1e-5)
    assert np.abs(scaled).max() < 4


def test_words_stay_sparse_however_they_are_stored():
    words = sparse.random_array((30, 200), density=0.05, rng=0).toarray()
    expected = words / np.linalg.norm(words, axis=1, keepdims=True)
    for stored in (words, sparse.csr_array(words), pd.DataFrame(words)):
        assert_allclose(fit_encoder(stored)(stored).toarray(), expected, rtol=1e-6)
