import numpy as np

from ncor_sklearn._model import _labels


def literal_score(x, signals):
    groups = [signals[:, x == value] for value in np.unique(x)]
    means, counts = [g.mean(axis=1) for g in groups], [g.shape[1] for g in groups]
    variances = {v: g.var(axis=1, ddof=1).sum() for v, g in enumerate(groups) if counts[v] > 1}
    excess, if_even = [], 0
    for v in variances.keys() - {0, len(groups) - 1}:
        product = (means[v] - means[v - 1]) @ (means[v] - means[v + 1])
        excess.append((product - variances[v] / counts[v]) * np.sqrt(counts[v] - 1))
        before, own, after = np.mean([*variances.values()]) / counts[v - 1 : v + 2]
        if_even += (2 * own**2 + own * (before + after) + before * after) * (counts[v] - 1)
    variance = max(if_even / len(signals), np.sum(np.square(excess)) / _labels.LABEL_SCORE)
    return np.sum(excess) / np.sqrt(1.5 * variance)


def test_batches_of_label_scores_equal_the_formula(model_of, monkeypatch):
    monkeypatch.setattr(_labels, "_ROWS_AT_ONCE", 600)
    rng = np.random.default_rng(0)
    X = rng.integers([40, 60, 100, 300, 2000], size=(300, 5)) / 4
    signals = _labels.bounded(rng.normal(size=(2, 300)) + np.sin(10 * X[:, 1]))
    tied = [column.ties for column in model_of(X, signals[0], grow=False).columns]
    expected = [literal_score(x, signals) for x in X.T]
    np.testing.assert_allclose(_labels.label_scores(tied, signals), expected)
    assert np.flatnonzero(np.greater(expected, _labels.LABEL_SCORE)).tolist() == [1]
