import numpy as np

from ncor_sklearn._conditional._shortlist import Shortlist
from ncor_sklearn._input import read_table, read_target
from ncor_sklearn._model import Model
from ncor_sklearn._rows import Rows


def test_many_classes_cost_three_screens_and_keep_their_column(rng, monkeypatch):
    X = rng.normal(size=(300, 5))
    columns = read_table(X)
    target = read_target(np.where(X[:, 3] > 0, 0, rng.integers(1, 10, 300)).astype(str), columns)
    shortlist = Shortlist(columns, target, Rows(300), None)
    model = Model(shortlist.binned, target, Rows(300), "logit")
    screen, screened = shortlist.screen, []
    monkeypatch.setattr(shortlist, "screen", lambda y: screened.append(y) or screen(y))
    assert np.flatnonzero(shortlist.residual_log_pvalues(model) < np.log(1e-6)).tolist() == [3]
    assert len(screened) == 3
