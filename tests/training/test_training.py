from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from support import ARM, PENDIGITS, PENGUINS, all_leaf_values, mixed_frame

import rfcli
from rfcli.data.inputs import training_data
from rfcli.model.trees import Trees
from rfcli.settings.options import Options
from rfcli.settings.reading import Reading
from rfcli.training.drafts import GrowingTrees
from rfcli.training.forest.grower import TreeGrower
from rfcli.training.forest.stages import make_plan, train_forest
from rfcli.training.trained import Watcher
from rfcli.training.workers import Workers, repays_processes


@pytest.mark.parametrize(
    ("file", "voting"), [(PENGUINS, "soft"), (PENGUINS, "hard"), (ARM, "soft")]
)
def test_bag_scores_equal_a_recount(file, voting):
    data, seen = training_data(file), {}
    options = Options(trees=6, min_samples_split=40, voting=voting)
    trained = train_forest(
        data, options, 2, Workers(), Watcher(2, seen.__setitem__, lambda _: None, True)
    )
    bags = TreeGrower(make_plan(data, options, 1))(range(6)).bags
    in_bag = np.unpackbits(bags, axis=1, count=len(data.y), bitorder="little").astype(bool)
    assert in_bag.mean() == pytest.approx(1 - 1 / np.e, abs=0.03)
    leaves = all_leaf_values(trained.forest, data.x)
    if voting == "hard":
        leaves = np.eye(3)[leaves.argmax(axis=2)]

    assert list(seen) == [2, 4, 6]
    for score, votes in (
        (trained.out_of_bag, ~in_bag),
        (trained.in_bag, in_bag),
        (seen[2], ~in_bag[:2]),
    ):
        voted = votes.any(axis=0)
        means = (leaves[: len(votes)] * votes[..., None]).sum(axis=0)[voted] / votes.sum(axis=0)[
            voted, None
        ]
        assert score.unscored_share == pytest.approx(1 - voted.mean())
        if data.schema.classes:
            assert score.error == (means.argmax(axis=1) != data.y[voted]).mean()
        else:
            assert score.mse == pytest.approx(np.square(means - data.y[voted]).mean(axis=0))


@pytest.mark.parametrize(("file", "randomness"), [(PENDIGITS, 1), (ARM, 3)])
def test_the_seed_alone_fixes_the_model(file, randomness):
    def grown(**how):
        model = rfcli.train(file, trees=13, randomness=randomness, **how)
        model.save("m")
        return Path("m").read_bytes(), model.oob_error, str(model.oob_mse)

    assert grown(jobs=1) == grown(jobs=5) == grown(jobs=2, backend="processes") != grown(seed=1)


def test_a_longer_run_starts_with_the_same_trees():
    short, long = (rfcli.train(PENGUINS, trees=trees).forest.trees for trees in (3, 40))
    assert np.array_equal(short.threshold, long.threshold[: len(short.threshold)])


@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.float32, np.uint8, list, lambda x: np.repeat(x, 2, 1)[:, ::2]]
)
def test_the_layout_and_type_of_x_do_not_matter(form):
    x, y = rfcli.read_data(PENDIGITS)
    trees = [rfcli.train(x, y, task="classification", trees=2).forest.trees for x in (x, form(x))]
    assert np.array_equal(trees[0].threshold, trees[1].threshold)


@pytest.mark.parametrize("randomness", [1, 2, 3])
def test_accuracy_matches_scikit_learn(randomness):
    x, y = rfcli.read_data(PENDIGITS)
    kind = ExtraTreesClassifier if randomness == 3 else RandomForestClassifier
    peer = kind(60, min_samples_split=4, bootstrap=True, oob_score=True, random_state=0).fit(x, y)
    ours = rfcli.train(PENDIGITS, trees=60, randomness=randomness)
    assert ours.oob_error == pytest.approx(1 - peer.oob_score_, abs=0.003)


def test_regression_matches_scikit_learn():
    x, y = rfcli.read_data(ARM)
    peer = RandomForestRegressor(
        max_features=2, min_samples_split=4, oob_score=True, random_state=0
    )
    errors = np.square(peer.fit(x, y).oob_prediction_ - y).mean(axis=0)
    assert rfcli.train(x, y, trees=100).oob_mse == pytest.approx(errors, rel=0.1)


def test_only_long_parallel_jobs_repay_processes():
    data = training_data(PENDIGITS)
    short, long = (make_plan(data, Options(trees=n), 1) for n in (200, 10**6))
    assert [repays_processes(*case) for case in [(short, 2), (long, 2), (long, 1)]] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "settings", [{}, {"max_leaf_nodes": 9}, {"ccp_alpha": 0.01}, {"randomness": 2}]
)
def test_the_growers_own_leaves_give_the_score_of_a_walk(settings):
    frame = mixed_frame().assign(w=lambda rows: 1 + np.arange(len(rows)) % 3)
    data = training_data(frame, Reading.of({"target": "score", "weight": "w"}))
    watcher = Watcher(10, None, lambda _: None, scores_bags=True)
    options = Options.from_values({"trees": 8, **settings})
    grown = train_forest(data, options, 2, Workers(), watcher)
    walked = train_forest(data, options, 2, Workers(), watcher, begun=grown.forest)
    assert grown.in_bag.mse == walked.in_bag.mse < grown.out_of_bag.mse


def test_trees_that_outgrow_their_room_stay_whole():
    small, large = (rfcli.train(PENDIGITS, trees=2, max_depth=d).forest.trees for d in (1, 30))
    grown, stages = GrowingTrees(4), []
    for trees in small, large, large:
        grown.append(trees)
        stages.append(grown.take_new())
    for joined in grown.all(), Trees.join(stages):
        for name, array in vars(Trees.join([small, large, large])).items():
            assert np.array_equal(getattr(joined, name), array)
