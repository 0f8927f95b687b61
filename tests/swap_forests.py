"""A pytest plugin that puts our forests in the place of scikit-learn's."""

import sklearn.ensemble

import rfcli.sklearn

for family in "RandomForest", "ExtraTrees":
    for name in f"{family}Classifier", f"{family}Regressor":
        setattr(sklearn.ensemble, name, getattr(rfcli.sklearn, name))
