import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from graphshape.structure import products
from graphshape.structure.positions import leading_vectors
from graphshape.structure.products import Rows


@pytest.mark.parametrize("width", [0, 1, 4, 5, 9, 16, 17, 32, 33, 64, 65, 96, 150])
@pytest.mark.parametrize("threads", [False, True])
def test_products_and_series_equal_scipys(width, threads, monkeypatch):
    if threads:
        monkeypatch.setattr(products, "LEAST_WORK_FOR_THREADS", 0)
    random = np.random.default_rng(width)
    matrix = sparse.random_array((70, 70), density=0.04, format="csr", rng=random)
    x = random.normal(size=(70, width))
    for given in (x, x.astype(np.float32), np.asfortranarray(x, np.float32)):
        assert_allclose(products.product(Rows.of(matrix[:9]), given), matrix[:9] @ x, atol=1e-5)
        expected = x + 0.5 * (matrix @ x) + 0.25 * (matrix @ (matrix @ x))
        assert_allclose(products.series(Rows.of(matrix), given, 0.5, 2), expected, atol=1e-5)


def test_rows_fetched_early_give_the_same_product():
    random = np.random.default_rng(0)
    matrix = sparse.random_array((50, 20_000), density=0.001, format="csr", rng=random)
    x = random.normal(size=(20_000, 32))
    assert x.size > products.CACHED_CELLS
    assert_allclose(products.product(Rows.of(matrix), x), matrix @ x, atol=1e-5)


@pytest.mark.parametrize("size", [3, 12, 200])
def test_leading_vectors_span_the_leading_eigenvectors(size):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    values = np.append([1.6, 1.5], np.linspace(0.9, 0.0, size - 2))
    found = leading_vectors(sparse.csr_array(turn * values @ turn.T), 2)
    assert_allclose(np.abs(found.T @ turn[:, :2]), np.eye(2), atol=1e-3)
