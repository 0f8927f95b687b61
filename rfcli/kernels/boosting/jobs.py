"""Share a pass over the rows or the features among the threads."""

from typing import Any

from rfcli.kernels.boosting.state import Booster
from rfcli.kernels.runtime.jit import inline, spliced
from rfcli.kernels.runtime.workers import await_job, claim_task, finish_task, post_job


@spliced
def run_job(
    booster: Booster, job: int, n_tasks: int, do_task: Any, work: Any, scratch: Any
) -> None:
    """On the main thread. The other threads reach the same `do_task` through the driver."""
    booster.job, booster.n_tasks = job, n_tasks
    post_job(booster.task_states, n_tasks)
    for task in range(n_tasks):
        if task == 0 or claim_task(booster.task_states, task):
            do_task(work, scratch, task)
            if task:
                finish_task(booster.task_states, task)
    await_job(booster.task_states, n_tasks)


@inline
def count_tasks(booster: Booster, work: float, work_per_task: int) -> int:
    """One for each block, or one for all."""
    n_blocks: int = booster.rows.n_blocks
    return n_blocks if work >= n_blocks * work_per_task else 1


@inline
def runs_of(booster: Booster, block: int) -> range:
    """The first row of each of the block's runs."""
    rows = booster.rows
    return range(block * rows.run_rows, rows.n_rows, rows.n_blocks * rows.run_rows)


@inline
def run_end(booster: Booster, first_row: int) -> int:
    end: int = min(first_row + booster.rows.run_rows, booster.rows.n_rows)
    return end
