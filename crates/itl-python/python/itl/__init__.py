"""Information-theoretic learning: estimators, source separation, radio receivers and echo cancellers.

Rows are samples and columns are channels. Each function has the defaults of the command `itl`.
"""

from typing import TYPE_CHECKING, Any

import numpy as _np

from . import _native, criteria, sim
from ._constellation import Constellation, points
from ._convert import ResultWarning
from ._equalizers import BlindEqualizer, Equalizer, MimoEqualizer, Score, score
from ._estimators import (
    Accumulator,
    Dependence,
    bandwidth,
    correntropy,
    density,
    dependence,
    divergence,
    entropy,
    information_potential,
    mutual_information,
    quadratic_mutual_information,
    transfer_entropy,
    two_sample_test,
)
from ._filters import Combination, EchoCanceller, Filter, RobustFilter, cancel
from ._radio import Interval, Receiver, Reception, demodulate, equalize
from ._separation import OnlineIca, Separation, separate
from .sim import fit

if TYPE_CHECKING:
    from ._sklearn import ICA as ICA
else:

    def __getattr__(name: str) -> Any:
        # Only `ICA` needs scikit-learn, which is slow to import.
        if name != "ICA":
            raise AttributeError(f"module 'itl' has no attribute {name!r}")
        try:
            from ._sklearn import ICA
        except ImportError as cause:
            raise ImportError("itl.ICA needs scikit-learn 1.6 or later; itl.Separation needs only NumPy") from cause
        return ICA


# Until glibc has seen a block of this size freed, it gives the estimators' memory back to the system after each call, and
# the page faults of the next one cost a fifth of its time. The block is never touched.
_np.empty(1 << 23, _np.uint8)

__version__ = _native.VERSION

__all__ = [
    "Accumulator",
    "BlindEqualizer",
    "Combination",
    "Constellation",
    "Dependence",
    "EchoCanceller",
    "Equalizer",
    "Filter",
    "Interval",
    "MimoEqualizer",
    "OnlineIca",
    "Receiver",
    "Reception",
    "ResultWarning",
    "RobustFilter",
    "Score",
    "Separation",
    "bandwidth",
    "cancel",
    "correntropy",
    "criteria",
    "demodulate",
    "density",
    "dependence",
    "divergence",
    "entropy",
    "equalize",
    "fit",
    "information_potential",
    "mutual_information",
    "points",
    "quadratic_mutual_information",
    "score",
    "separate",
    "sim",
    "transfer_entropy",
    "two_sample_test",
]
