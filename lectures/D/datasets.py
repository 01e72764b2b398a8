"""The lecture's two simulated samples."""

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.data.dataset import Dataset

SINE_ROWS, SINE_FREQUENCY = 100, 100
QUARTIC_ROWS = 20


def sine_curve(x: Floats) -> Floats:
    return 2 + 0.05 * np.sin(SINE_FREQUENCY * x)


def sine(seed: int) -> Dataset:
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, SINE_ROWS)
    return _sample(x, sine_curve(x) + rng.normal(size=len(x)))


def quartic_curve(x: Floats) -> Floats:
    return 7 * x**4 - 0.5 * x**2 - 2 * x


def quartic(seed: int) -> Dataset:
    x = np.linspace(-3, 3, QUARTIC_ROWS)
    return _sample(x, quartic_curve(x) + np.random.default_rng(seed).normal(size=len(x)))


def _sample(x: Floats, y: Floats) -> Dataset:
    return Dataset(pd.DataFrame({"x": x, "y": y}), origin="simulated")
