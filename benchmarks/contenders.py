"""Each library, set up with the same threads, trees, depth, node size and features per node.

A contender takes a workload and a thread count, and returns `fit` and `predict` functions, or None
if it cannot do the task. Converting the arrays to the library's preferred type is not timed. Only
rfcli also computes the out-of-bag error inside `fit`.

rfcli and YDF get categories in a pandas frame, and scikit-learn and oneDAL get their codes as plain
numbers. oneDAL and ranger get medians in place of missing numbers. Randomness 3 meets each
library's Extra-Trees, with a bootstrap. No peer has Randomness 2, so it meets their usual forests.
"""

import numpy as np
import pandas as pd
from workloads import MAX_DEPTH, NODE_SIZE

# skl2onnx converts value by value, which takes minutes for larger forests.
_MOST_ONNX_VALUES = 8_000_000


def as_frames(work):
    """The training and the test features, if any are categorical; else their arrays."""
    if not work.categorical:
        return work.x, work.test_x
    frame = pd.DataFrame(np.concatenate([work.x, work.test_x])).add_prefix("f")
    for name in frame.columns[list(work.categorical)]:
        frame[name] = ("v" + frame[name].astype("Int64").astype("string")).astype("category")
    return frame[: len(work.x)], frame[len(work.x) :]


def with_medians(work):
    if not (np.isnan(work.x).any() or np.isnan(work.test_x).any()):
        return work
    medians = np.nan_to_num(np.nanmedian(work.x, axis=0))
    x, test_x = (np.where(np.isnan(rows), medians, rows) for rows in (work.x, work.test_x))
    return work._replace(x=x, test_x=test_x)


def rfcli(work, jobs):
    import rfcli

    x, test_x = as_frames(work)

    def fit():
        return rfcli.train(
            x,
            work.y,
            task=work.task,
            weight=work.weight,
            trees=work.trees,
            max_depth=MAX_DEPTH,
            min_samples_split=NODE_SIZE,
            split_variables=work.split_variables,
            randomness=work.randomness,
            jobs=jobs,
        )

    return fit, lambda model: model.predict(test_x, jobs=jobs)


def _scikit_learn_style(ensemble, work, jobs):
    x, test_x = work.x.astype(np.float32), work.test_x.astype(np.float32)
    family = "ExtraTrees" if work.randomness == 3 else "RandomForest"
    forest = getattr(ensemble, family + ("Classifier" if work.is_classes else "Regressor"))(
        n_estimators=work.trees,
        max_depth=MAX_DEPTH,
        min_samples_split=NODE_SIZE + 1,
        max_features=work.split_variables,
        bootstrap=True,
        n_jobs=jobs,
        random_state=0,
    )
    return lambda: forest.fit(x, work.y, work.weight), lambda model: model.predict(test_x)


def scikit_learn(work, jobs):
    from sklearn import ensemble

    return _scikit_learn_style(ensemble, work, jobs)


def onedal(work, jobs):
    from sklearnex import ensemble

    # With several targets it hands the job to scikit-learn.
    return _scikit_learn_style(ensemble, with_medians(work), jobs) if work.y.ndim == 1 else None


def ydf(work, jobs):
    import ydf

    if work.y.ndim > 1 or work.randomness == 3:
        return None
    ydf.verbose(0)
    answers = {"y": work.y} if work.weight is None else {"y": work.y, "weight": work.weight}
    if work.categorical:
        x, test = as_frames(work)
        train = x.assign(**answers)
    else:
        train = {"x": work.x.astype(np.float32), **answers}
        test = {"x": work.test_x.astype(np.float32)}
    learner = ydf.RandomForestLearner(
        label="y",
        weights=None if work.weight is None else "weight",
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

    if work.y.ndim > 1 or work.randomness == 3 or work.weight is not None:
        return None
    cv2.setNumThreads(jobs)
    work = with_medians(work)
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


def treelite(forest, work, jobs):
    import treelite

    model, test_x = treelite.sklearn.import_model(forest), work.test_x.astype(np.float32)

    def predict():
        outputs = treelite.gtil.predict(model, test_x, nthread=jobs).reshape(len(test_x), -1)
        return outputs.argmax(axis=1) if work.is_classes else outputs.reshape(work.test_y.shape)

    return predict


def onnx_session(forest, work, jobs):
    import onnxruntime
    from sklearn import linear_model

    # skl2onnx 1.20 imports two classes that scikit-learn 1.10 no longer has.
    for name in "PassiveAggressiveClassifier", "PassiveAggressiveRegressor":
        vars(linear_model).setdefault(name, type(name, (), {}))
    from skl2onnx import to_onnx
    from skl2onnx.common.data_types import FloatTensorType

    outputs = None if work.y.ndim == 1 else [("y", FloatTensorType([None, work.y.shape[1]]))]
    graph = to_onnx(
        forest,
        work.x[:1].astype(np.float32),
        options={"zipmap": False} if work.is_classes else None,
        final_types=outputs,
    )
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = jobs
    return onnxruntime.InferenceSession(graph.SerializeToString(), settings)


def onnxruntime(forest, work, jobs):
    n_values = sum(tree.tree_.value.size for tree in forest.estimators_)
    if n_values > _MOST_ONNX_VALUES:
        return None
    session, test = onnx_session(forest, work, jobs), {"X": work.test_x.astype(np.float32)}
    first_output = [session.get_outputs()[0].name]
    return lambda: session.run(first_output, test)[0].reshape(work.test_y.shape)


CONTENDERS = {
    "rfcli": rfcli,
    "oneDAL": onedal,
    "scikit-learn": scikit_learn,
    "YDF": ydf,
    "OpenCV": opencv,
}
# These only predict. Each takes scikit-learn's forest, and returns a function of no arguments.
RUNTIMES = {"Treelite": treelite, "onnxruntime": onnxruntime}
