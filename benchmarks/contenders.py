"""Each library, set up with the same threads, trees, depth, node size and features per node.

A contender takes a workload and a thread count, and returns `fit` and `predict` functions, or None
if it cannot do the task. Converting the arrays to the library's preferred type is not timed. Only
rfcli also computes the out-of-bag error inside `fit`.
"""

import numpy as np
from workloads import MAX_DEPTH, NODE_SIZE


def rfcli(work, jobs):
    import rfcli

    def fit():
        return rfcli.train(
            work.x,
            work.y,
            task=work.task,
            trees=work.trees,
            max_depth=MAX_DEPTH,
            min_samples_split=NODE_SIZE,
            split_variables=work.split_variables,
            jobs=jobs,
        )

    return fit, lambda model: model.predict(work.test_x, jobs=jobs)


def _scikit_learn_style(ensemble, work, jobs):
    x, test_x = work.x.astype(np.float32), work.test_x.astype(np.float32)
    kind = ensemble.RandomForestClassifier if work.is_classes else ensemble.RandomForestRegressor
    forest = kind(
        n_estimators=work.trees,
        max_depth=MAX_DEPTH,
        min_samples_split=NODE_SIZE + 1,
        max_features=work.split_variables,
        n_jobs=jobs,
        random_state=0,
    )
    return lambda: forest.fit(x, work.y), lambda model: model.predict(test_x)


def scikit_learn(work, jobs):
    from sklearn import ensemble

    return _scikit_learn_style(ensemble, work, jobs)


def onedal(work, jobs):
    from sklearnex import ensemble

    # With several targets it hands the job to scikit-learn.
    return _scikit_learn_style(ensemble, work, jobs) if work.y.ndim == 1 else None


def ydf(work, jobs):
    import ydf

    if work.y.ndim > 1:
        return None
    ydf.verbose(0)
    if isinstance(work.x, np.ndarray):
        train = {"x": work.x.astype(np.float32), "y": work.y}
        test = {"x": work.test_x.astype(np.float32)}
    else:
        train, test = work.x.assign(y=work.y), work.test_x
    learner = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if work.is_classes else ydf.Task.REGRESSION,
        num_trees=work.trees,
        max_depth=MAX_DEPTH + 1,
        min_examples=NODE_SIZE + 1,
        in_split_min_examples_check=False,
        num_candidate_attributes=work.split_variables,
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=jobs,
    )

    def predict(model):
        answers = model.predict(test, num_threads=jobs)
        if not work.is_classes:
            return answers
        labels = np.array(model.label_classes(), int)
        return labels[(answers > 0.5).astype(int) if answers.ndim == 1 else answers.argmax(axis=1)]

    return lambda: learner.train(train), predict


def opencv(work, jobs):
    """It trains on one thread whatever it is given, and caps the depth at 25."""
    import cv2

    if work.y.ndim > 1:
        return None
    cv2.setNumThreads(jobs)
    x, test_x = work.x.astype(np.float32), work.test_x.astype(np.float32)
    y = work.y.astype(np.int32 if work.is_classes else np.float32)

    def fit():
        forest = cv2.ml.RTrees_create()
        forest.setMaxDepth(MAX_DEPTH)
        forest.setMinSampleCount(NODE_SIZE)
        forest.setActiveVarCount(work.split_variables)
        forest.setRegressionAccuracy(0)
        forest.setTermCriteria((cv2.TERM_CRITERIA_COUNT, work.trees, 0))
        forest.train(x, cv2.ml.ROW_SAMPLE, y)
        return forest

    return fit, lambda model: model.predict(test_x)[1][:, 0]


CONTENDERS = {
    "rfcli": rfcli,
    "oneDAL": onedal,
    "scikit-learn": scikit_learn,
    "YDF": ydf,
    "OpenCV": opencv,
}
