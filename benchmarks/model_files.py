"""Time saving and loading each format, and take the memory that it adds to the model's own."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import contenders
from timing import best_time, peak_rise
from workloads import WORKLOADS

import rfcli

SETS = "pendigits", "elevators", "26-classes", "4-targets"


def measure(native, path, format, is_saving):
    model, small = rfcli.load(native), path.with_name("small")
    rfcli.train([[0], [1]], [0, 1], trees=1).save(small, format, allow_changes=True)
    rfcli.load(small)  # so that no import is charged

    def action():
        model.save(path, format, allow_changes=True) if is_saving else rfcli.load(path)

    rise = peak_rise(action)
    return best_time(action, 2)[0], rise


@click.command(help=__doc__)
@click.argument("sets", nargs=-1)
@click.option("--format", "formats", multiple=True, default=["native", "xml", "text", "opencv"])
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(sets, formats, data):
    header = "Forest", "In memory, MB", "Format", "File, MB", "Save, s", "MB/s", "Adds, MB"
    print("| " + " | ".join([*header, "Load, s", "MB/s", "Adds, MB"]) + " |\n" + "|---" * 10 + "|")
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        native, path = Path(folder, "native"), Path(folder, "model")
        for name in sets or SETS:
            if not (work := WORKLOADS[name](data)):
                continue
            model = contenders.rfcli(work, -1)[0]()
            model.save(native)
            in_memory = sum(array.nbytes for array in vars(model.forest.trees).values()) / 1e6
            for format in (f for f in formats if f != "opencv" or name == "pendigits"):
                runs = [
                    pool.submit(measure, native, path, format, s).result() for s in (True, False)
                ]
                size = path.stat().st_size / 1e6
                cells = [f"{time:.2f} | {size / time:.0f} | {rise:.0f}" for time, rise in runs]
                print(f"| {name} | {in_memory:.0f} | {format} | {size:.3g} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
