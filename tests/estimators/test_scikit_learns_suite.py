"""Run the tests that scikit-learn installs for its own forests, with ours in their place."""

import fnmatch
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import sklearn
from support import ROOT

# Each of those that fail, and why.
EXPECTED = {
    "*absolute_error*": "chosen: that criterion is refused",
    "test_mse_criterion_object_segfault_smoke_test*": "chosen: a private Cython class is refused",
    "test_backend_respected": "chosen: the threads are our own, and not joblib's",
    "test_distribution": "chosen: nodes are numbered level by level, as Model.apply has them",
    "test_estimators_samples*": "chosen: it refits a tree, and expects its own random numbers",
    "test_forest_multioutput_integral_regression_target*": "private: its own draw of the bags",
    "test_class_weights_forest*": "private: _sample_weight",
    "test_fit_categorical_raw_labels*": "private: _categorical_encoder",
    "test_categorical_from_dtype*": "chosen: estimators_ holds no splits on subsets",
    "test_no_sparse_with_categorical*": "chosen: it expects a refusal, and ours works",
    "test_warm_start_with_categorical*": "chosen: it expects a refusal, and ours works",
    "test_extratrees_high_cardinality*": "chosen: it expects a refusal, and ours works",
    "test_invalid_categorical*": "chosen: they are refused in other words",
    # Of 100 seeds, this is the only one with which five trees on six rows miss.
    "test_fit_categorical_missing*RandomForestC*": "chosen: seed 0 gives other trees",
    # Over 100 seeds, scikit-learn's own forest is under that bound for 24, and ours for 30.
    "test_forest_regressor_oob?True-X0-*RandomForest*": "chosen: seed 0 gives other trees",
    "test_forest_classifier_oob?True-X3-*ExtraTrees*": "chosen: seed 0 gives other trees",
}


@pytest.mark.skipif(not sklearn.__version__.startswith("1.10."), reason="the list is for 1.10")
def test_they_pass_but_for_those_listed():
    command = (
        "-m pytest -p swap_forests --pyargs sklearn.ensemble.tests.test_forest --junitxml r.xml"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    subprocess.run([sys.executable, *command.split()], env=environment, capture_output=True)
    cases = {case.get("name"): case for case in ElementTree.parse("r.xml").iter("testcase")}
    failed = {name for name, case in cases.items() if len(case)}
    assert not failed.difference(*(fnmatch.filter(failed, pattern) for pattern in EXPECTED))
    for family in "*RandomForest*", "*ExtraTrees*":
        assert len(fnmatch.filter(cases.keys() - failed, family)) >= 126
