import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from ncor_sklearn import ncor, ncor_abs_diff
from ncor_sklearn._input import read_table
from ncor_sklearn._rows import _tour
from ncor_sklearn._rows._tour import tour_positions


def positions(X):
    columns = read_table(X)
    return tour_positions([columns.column(index) for index in range(columns.n_columns)])


def mixed_frame(rng, n=400):
    return pd.DataFrame(
        {
            "number": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "rounded": rng.normal(size=n).round(),
            "group": rng.permutation(np.resize(list("abcd"), n)),
        }
    )


@pytest.fixture(params=["products", "tree"])
def _either_search(request, monkeypatch):
    if request.param == "tree":
        monkeypatch.setattr(_tour, "_greedy_tour", _tour._tour_by_tree)


@pytest.mark.usefixtures("_either_search")
@pytest.mark.parametrize("shape", [(9, 2), (700, 2), (700, 3), (300, 8)])
def test_each_step_goes_to_the_nearest_unvisited_row(shape):
    X = np.random.default_rng(0).lognormal(size=shape)
    tour = positions(X)
    np.testing.assert_array_equal(np.sort(tour), np.arange(len(X)))
    path = rankdata(X, axis=0)[np.argsort(tour)]
    for step in range(len(path) - 1):
        distances = ((path[step + 1 :] - path[step]) ** 2).sum(axis=1)
        assert distances[0] == distances.min()


def test_identical_rows_share_a_position():
    X = np.random.default_rng(1).integers(5, size=(300, 2))
    tour = positions(X)
    assert len(np.unique(tour)) == len(np.unique(np.column_stack([X, tour]), axis=0)) == 25


def test_points_far_from_the_origin_keep_their_distances():
    points = np.column_stack([[0, 7, 3, 8, 1], np.zeros(5)])
    assert _tour._greedy_tour(points + 2**40).tolist() == [0, 4, 2, 1, 3]


@pytest.mark.usefixtures("_either_search")
@pytest.mark.parametrize("seed", range(3))
def test_orders_units_and_names_change_nothing(seed):
    rng = np.random.default_rng(seed)
    X = mixed_frame(rng)
    rows = rng.permutation(len(X))
    other = X.assign(
        number=X["number"] * 1e200,
        rounded=X["rounded"] + 1e9,
        group=X["group"].map(dict(zip("abcd", "zxwy", strict=True))),
        constant=1.0,
    ).iloc[rows, ::-1]
    np.testing.assert_array_equal(positions(other), positions(X)[rows])


def test_a_category_is_finished_before_the_next():
    X = mixed_frame(np.random.default_rng(2)).dropna()
    groups = X["group"].to_numpy()[np.argsort(positions(X))]
    assert (groups[1:] != groups[:-1]).sum() == 3


def test_unique_ids_and_constants_are_ignored():
    x = np.random.default_rng(3).normal(size=50)
    X = pd.DataFrame({"id": [f"row {row}" for row in range(50)], "x": x, "gap": np.nan})
    np.testing.assert_array_equal(positions(X), rankdata(x) - 1)
    assert not positions(X[["id", "gap"]]).any()


@pytest.mark.parametrize(("n_columns", "tolerance"), [(2, 0.03), (6, 0.2)])
def test_joint_ncor_reaches_r_squared(n_columns, tolerance):
    rng = np.random.default_rng(4)
    X = rng.uniform(-1, 1, (10_000, n_columns))
    y = 3 * X[:, 0] * X[:, 1] + rng.normal(size=len(X))
    assert ncor(X, y).statistic == pytest.approx(0.5, abs=tolerance)


def test_joint_spread_is_found_where_no_single_column_shows_it():
    rng = np.random.default_rng(5)
    X = rng.uniform(-1, 1, (3000, 2))
    y = np.where(X[:, 0] * X[:, 1] > 0, 3, 1) * rng.normal(size=len(X))
    assert ncor_abs_diff(X, y).pvalue < 1e-6 < ncor_abs_diff(X[:, 0], y).pvalue


@pytest.mark.parametrize("test", [ncor, ncor_abs_diff])
def test_joint_pvalues_hold_their_level_on_rows_sorted_by_y(test):
    rng = np.random.default_rng(6)
    pvalues = [
        test(mixed_frame(rng, 200), np.sort(rng.lognormal(size=200))).pvalue for _ in range(300)
    ]
    assert np.mean(np.array(pvalues) < 0.05) <= 0.08
