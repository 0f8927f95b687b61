"""The transformations of the variables in a weights file, both ways."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError
from rfcli.formats.rf_train.common import number
from rfcli.formats.tmva.elements import add_element, read_number
from rfcli.model.transforms import Transform
from rfcli.notes import quoted
from rfcli.safe_xml import Element
from rfcli.settings.options import MOST_TRANSFORMS


def read_transforms(
    root: Element, names: tuple[str, ...]
) -> tuple[tuple[Transform, ...], list[NDArray[np.float64]]]:
    """Also, for each step that normalizes the target too, the values that became -1 and 1.

    A step has numbers for each class, and last those for all classes, which the Reader takes.
    """
    steps = [t for t in root.iterfind("Transformations/Transform") if t.get("Name") != "Id"]
    transforms, target_ranges = [], []
    for step in steps:
        kind, inputs = step.get("Name", ""), step.findall("Selection/Input/Input")
        variables = tuple(
            i.get("Expression") for i in inputs[: len(names)] if i.get("Type") == "Variable"
        )
        others = [i.get("Type") for i in inputs[len(names) :]]
        is_plain = variables in ((), names) and len(steps) <= MOST_TRANSFORMS
        if is_plain and kind == "Decorrelation" and not others:
            transforms.append(Transform("decorrelate", _matrix(step, len(names))))
        elif is_plain and kind == "Normalize" and step.get("UseOffsetOrNot") != "NoOffset":
            ranges = _ranges(step, len(names) + len(others))
            transforms.append(Transform("normalize", ranges[:, : len(names)]))
            target_ranges += [
                ranges[:, len(names) + i] for i, k in enumerate(others) if k == "Target"
            ]
        else:
            raise ModelError(
                f"it transforms its variables by {quoted(kind)}. rfcli implements Normalize and"
                " Decorrelation, of all variables."
            )
    return tuple(transforms), target_ranges


def _matrix(step: Element, size: int) -> NDArray[np.float64]:
    try:
        return np.array((step.findall("Matrix")[-1].text or "").split(), np.float64).reshape(
            size, size
        )
    except IndexError, ValueError:
        raise ModelError("its decorrelation matrix is damaged.") from None


def _ranges(step: Element, size: int) -> NDArray[np.float64]:
    if len(ranges := step.findall("Class[last()]/Ranges/Range")) != size:
        raise ModelError("its ranges for normalizing are damaged.")
    return np.array([[read_number(each, end) for each in ranges] for end in ("Min", "Max")])


def write_transforms(
    root: Element, transforms: Sequence[Transform], names: Sequence[str], n_classes: int
) -> None:
    steps = add_element(root, "Transformations", NTransformations=len(transforms))
    for transform in transforms:
        is_matrix = transform.kind == "decorrelate"
        kind = (
            {"Name": "Decorrelation"}
            if is_matrix
            else {"Name": "Normalize", "UseOffsetOrNot": "UseOffset"}
        )
        step = add_element(steps, "Transform", None, **kind)
        selection = add_element(step, "Selection")
        for side in "Input", "Output":
            chosen = add_element(selection, side, None, **{f"N{side}s": len(names)})
            for name in names:
                add_element(chosen, side, Type="Variable", Label=name, Expression=name)
        for place in range(n_classes + (n_classes > 1)):
            if is_matrix:
                cells = " ".join(map(number, transform.numbers.ravel().tolist()))
                add_element(step, "Matrix", f" {cells} ", Rows=len(names), Columns=len(names))
                continue
            ranges = add_element(add_element(step, "Class", ClassIndex=place), "Ranges")
            for index, (lowest, highest) in enumerate(transform.numbers.T.tolist()):
                add_element(ranges, "Range", Index=index, Min=number(lowest), Max=number(highest))
