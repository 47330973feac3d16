"""From each block's probability to the blocks that are kept."""

import numpy as np
from numpy.typing import NDArray

from stream.extract.features import Features
from stream.extract.outline import Floats


def choose(features: Features, chance: Floats) -> NDArray[np.bool_]:
    keep = chance >= min(0.5, 0.7 * chance.max())
    if features.headline is not None and chance[features.headline] > 0.25:
        keep[features.headline] = True
    return keep
