import numpy as np
import pytest

from ncor_sklearn._model._sandwich import floored_form, gram


@pytest.mark.parametrize("size", [1, 24, 25, 64, 200])
@pytest.mark.parametrize("unevenness", [0, 0.3, 2])
def test_the_floored_form_equals_its_formula(size, unevenness):
    rng = np.random.default_rng(0)
    terms = np.linalg.qr(rng.normal(size=(3, 2 * size, size)))[0].mT
    squares = rng.lognormal(sigma=unevenness, size=(3, 2 * size))
    scores = (terms @ (np.sqrt(squares) * rng.normal(size=squares.shape))[..., None])[..., 0]
    variances, axes = np.linalg.eigh((terms * squares[:, None]) @ terms.mT)
    expected = np.sum((scores[:, None] @ axes)[:, 0] ** 2 / variances.clip(1), axis=1)
    np.testing.assert_allclose(floored_form(gram(terms, squares), scores), expected, rtol=0.005)
