"""Run ranger, which is an R package, on a workload. R times the fit by its own clock."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from contenders import with_medians
from workloads import MAX_DEPTH, NODE_SIZE

_SCRIPT = """
numbers <- function(name) readBin(name, "double", file.size(name) / 8)
s <- as.list(setNames(numbers("settings"), readLines("names")))
x <- matrix(numbers("x"), ncol = s$n_features, byrow = TRUE)
colnames(x) <- paste0("f", seq_len(ncol(x)))
if (length(numbers("categorical"))) x <- as.data.frame(x)
for (column in numbers("categorical") + 1) x[[column]] <- factor(x[[column]])
y <- if (s$is_classes) factor(numbers("y")) else numbers("y")
train <- x[seq_along(y), ]
weight <- if (length(numbers("weight"))) numbers("weight")
invisible(ranger::ranger(x = data.frame(a = 1:9), y = 1:9, num.trees = 1))
start <- Sys.time()
forest <- ranger::ranger(
    x = train, y = y, case.weights = weight, num.trees = s$trees, mtry = s$split_variables,
    max.depth = s$depth, min.node.size = s$node_size, num.threads = s$jobs,
    splitrule = if (s$is_extra) "extratrees",
    importance = if (s$importance) "permutation" else "none",
    respect.unordered.factors = "order", oob.error = FALSE, verbose = FALSE)
seconds <- as.numeric(Sys.time() - start, units = "secs")
cat(seconds, as.character(predict(forest, x[-seq_along(y), ], verbose = FALSE)$predictions))
"""


def is_installed():
    return bool(shutil.which("Rscript"))


def run(work, jobs, importance=False):
    """The seconds of the fit, and the answers to the test rows."""
    work = with_medians(work)
    settings = {
        "n_features": work.x.shape[1],
        "is_classes": work.is_classes,
        "is_extra": work.randomness == 3,
        "trees": work.trees,
        "split_variables": work.split_variables,
        "depth": MAX_DEPTH,
        "node_size": NODE_SIZE,
        "jobs": jobs,
        "importance": importance,
    }
    files = {
        "settings": list(settings.values()),
        "x": np.concatenate([work.x, work.test_x]),
        "y": work.y,
        "categorical": work.categorical,
        "weight": () if work.weight is None else work.weight,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, values in files.items():
            np.array(values, float).tofile(Path(folder, name))
        Path(folder, "names").write_text("\n".join([*settings, ""]))
        Path(folder, "run.R").write_text(_SCRIPT)
        printed = subprocess.check_output(["Rscript", "run.R"], cwd=folder)
    seconds, *answers = map(float, printed.split())
    return seconds, np.array(answers)
