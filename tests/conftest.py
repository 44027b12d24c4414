import sys
from pathlib import Path

import numpy as np
import pytest

# The error-rate tests run a small part of the study in the benchmarks.
sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "benchmarks"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)
