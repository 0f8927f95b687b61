"""Generate files laid out like CMS's NanoAOD, and time rf-train and rf-predict on them.

`--tutorial` writes the small files of DataSet/Tutorials instead. They hold no real physics.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import awkward as ak
import click
import numpy as np
import uproot

# The mean number of jets, the scale of their momenta, and the share of b jets.
PROCESSES = {"ttH": (5.5, 55, 0.5), "ttbar": (4.2, 45, 0.35), "wjets": (2.2, 30, 0.04)}
FEATURES = "nJet,Jet_pt[0],Jet_pt[3],Sum$(Jet_pt),Sum$(Jet_btag>0.7),Muon_pt[0],MET_pt"


def events(process, n_events, random, is_data):
    n_jets, scale, b_share = PROCESSES[process]

    def objects(counts, scale, **more):
        pt = ak.sort(
            ak.unflatten(20 + random.exponential(scale, counts.sum()), counts), ascending=False
        )
        more = {"eta": random.normal(0, 1.3, counts.sum())} | more
        fields = {"pt": pt} | {name: ak.unflatten(own, counts) for name, own in more.items()}
        return ak.zip({k: ak.values_astype(np.rint(v * 64) / 64, "f4") for k, v in fields.items()})

    counts = random.poisson(n_jets, n_events)
    is_b = random.random(counts.sum()) < b_share
    found = {
        "event": random.integers(0, 2**62, n_events, np.uint64),
        "Jet": objects(counts, scale, btag=random.beta(1 + 4 * is_b, 5 - 4 * is_b)),
        "Muon": objects(random.binomial(2, 0.55, n_events), 30),
        "MET_pt": random.gamma(2, scale / 2, n_events).round(1).astype("f4"),
    }
    weights = {"genWeight": np.where(random.random(n_events) < 0.05, -1, 1).astype("f4")}
    return found if is_data else found | weights


def write(path, process, n_events, seed, is_data=False):
    random = np.random.default_rng(seed)
    with uproot.recreate(path) as file:
        for start in range(0, n_events, 20_000):
            block = events(process, min(20_000, n_events - start), random, is_data)
            if not start:
                file.mktree(
                    "Events",
                    {k: getattr(v, "dtype", None) or v.type.content for k, v in block.items()},
                )
            file["Events"].extend(block)


def measured(*command):
    """The seconds, and the peak memory in MB."""
    started = time.perf_counter()
    command = [Path(sys.executable).with_name(command[0]), *command[1:], "-q"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


@click.command(help=__doc__)
@click.option("--tutorial", is_flag=True)
def main(tutorial):
    if tutorial:
        for seed, process in enumerate(PROCESSES):
            write(f"DataSet/Tutorials/{process}.root", process, 4000, seed)
        write("DataSet/Tutorials/data.root", "ttbar", 1000, 9, is_data=True)
        return
    print("| Events | rf-train, with a cut that keeps 1% | rf-predict to a friend tree |")
    print("|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write("signal.root", "ttH", 20_000, 0)
        for n_events in 300_000, 3_000_000:
            # A child starts with its parent's peak, so this process must stay small.
            if not (child := os.fork()):
                write("background.root", "ttbar", n_events, 1)
                os._exit(0)
            os.waitpid(child, 0)
            samples = "--signal", "signal.root", "--background", "background.root"
            flags = "--features", FEATURES, "--cut", "nJet >= 10", "--method", "gradient"
            training = measured("rf-train", *samples, *flags, "--trees", "200", "-o", "m.rf")
            scoring = measured(
                "rf-predict", "-c", "m.rf", "-d", "background.root", "-o", f"{n_events}.root"
            )
            print(f"| {n_events:,} | {training} | {scoring} |", flush=True)


if __name__ == "__main__":
    main()
