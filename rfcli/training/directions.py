"""Which way the prediction must go with each feature."""

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import OptionError
from rfcli.notes import Option, quoted
from rfcli.settings.setting import directions_in


def find_directions(schema: Schema, monotone: str) -> NDArray[np.int32]:
    """1, -1 or 0 for each, from the setting's text."""
    direction, option = np.zeros(schema.n_features, np.int32), Option("monotone")
    for name, sign in directions_in(monotone):
        for place in schema.find_features(name):
            feature = schema.features[place]
            if feature.categories and sign:
                raise OptionError(
                    option, f" needs numbers, and {quoted(feature.name)} has categories."
                )
            if direction[place] not in (0, sign):
                raise OptionError(option, f" gives {quoted(feature.name)} two directions.")
            direction[place] = sign
    return direction
