"""Tune the screen's method and level together with the model."""

from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline

from ncor_sklearn import FunctionalRelevanceSelector

# The first five columns matter.
X, y = make_friedman1(n_samples=1000, n_features=100, noise=1.0, random_state=0)

# min_features=1 keeps a strict alpha from leaving the model of some fold with no column.
pipeline = Pipeline(
    [("screen", FunctionalRelevanceSelector(min_features=1)), ("model", KNeighborsRegressor())]
)
grid = {
    "screen__method": ["calibrated", "multiscale"],
    "screen__alpha": [0.001, 0.01, 0.1],
    "model__n_neighbors": [5, 15],
}
search = GridSearchCV(pipeline, grid).fit(X, y)

print("Best settings:", search.best_params_)
print(f"Cross-validated R² = {search.best_score_:.2f}")
print(search.best_estimator_["screen"].summary())
