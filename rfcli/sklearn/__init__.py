"""rfcli's forests and boosted trees as scikit-learn estimators. This needs scikit-learn."""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError("rfcli.sklearn needs scikit-learn: pip install scikit-learn") from error

from rfcli.sklearn.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from rfcli.sklearn.forests import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

__all__ = [
    "BoostedTreesClassifier",
    "BoostedTreesRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
