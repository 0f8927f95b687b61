"""The size of the exports of 200-tree forests, and the time to compile or load them."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click
import onnxruntime
from timing import best_time

import rfcli


@click.command(help=__doc__)
@click.option("--data", type=Path, required=True, help="The folder of the published sets.")
def main(data):
    print(
        "| Forest | Nodes | C, MB | cc -O2, s | ONNX, MB | onnxruntime loads it, s |\n"
        + "|---" * 6
        + "|"
    )
    for name, file, settings in (
        ("pendigits", "Classification/pendigits.tra", {}),
        ("titanic", "raw/titanic.csv", {"target": "Survived"}),
        ("adult", "raw/adult.csv.gz", {"target": -1}),
    ):
        model = rfcli.train(data / file, **settings)
        with tempfile.TemporaryDirectory() as folder:
            source, graph = Path(folder, "m.c"), Path(folder, "m.onnx")
            model.save(source, "c")
            model.save(graph, "onnx")
            compile_c = partial(subprocess.run, ["cc", "-O2", "-c", source], cwd=folder, check=True)
            cells = [
                f"{source.stat().st_size / 1e6:.1f} | {best_time(compile_c, 1)[0]:.1f}",
                f"{graph.stat().st_size / 1e6:.1f} |"
                f" {best_time(partial(onnxruntime.InferenceSession, graph), 1)[0]:.1f}",
            ]
        print(f"| {name} | {len(model.forest.trees.feature):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
