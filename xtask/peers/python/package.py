"""package.py BUDGET JOB COLUMNS: a job on a table, through our Python package or as a peer's users call it."""

import os
from collections.abc import Callable

import itl
import numpy as np
import padasip  # type: ignore[import-untyped]
from itl import ICA  # It imports scikit-learn, which must not be timed.
from numpy.typing import ArrayLike

from protocol import ARGUMENTS, Array, read, timed, write

TAPS, STEP, BANDWIDTH, BLOCK = 64, 0.5, 0.1, 160
CMA_TAPS, CMA_STEP, RATE, DRAWS = 32, 1e-3, 16_000, 1_000_000


def nlms(blocks: list[tuple[Array, Array]]) -> Array:
    """The taps after these blocks of input and desired signal."""
    stream = itl.Filter(TAPS, STEP, update=itl.criteria.Normalized(), dtype=float)
    for samples, desired in blocks:
        stream.process(samples, desired)
    return stream.taps


def padasip_nlms(samples: Array, desired: Array) -> Array:
    """The same taps, newest sample first."""
    stream = padasip.filters.FilterNLMS(TAPS, STEP, w="zeros")
    stream.run(desired[TAPS - 1 :], np.lib.stride_tricks.sliding_window_view(samples, TAPS))
    return np.asarray(stream.w[::-1])


def call(frames: list[tuple[Array, Array]]) -> Array:
    """The near end, from these frames of the loudspeaker and the microphone."""
    canceller = itl.EchoCanceller(RATE)
    return np.concatenate([canceller.process(far, near) for far, near in frames])


def in_blocks(first: Array, second: Array) -> list[tuple[Array, Array]]:
    """Two signals, a block of each at a time."""
    return [(first[at : at + BLOCK], second[at : at + BLOCK]) for at in range(0, len(first), BLOCK)]


def main() -> None:
    # As every peer has.
    os.environ["RAYON_NUM_THREADS"] = "1"
    job, columns = ARGUMENTS
    table = read("input").reshape(-1, int(columns))
    first, last = table[:, 0].copy(), table[:, -1].copy()
    blocks, frames = in_blocks(first, last), in_blocks(first.astype(np.float32), last.astype(np.float32))
    samples = (first + 1j * last).astype(np.complex64)
    jobs: dict[str, tuple[str, Callable[[], ArrayLike]]] = {
        "potential": ("itl", lambda: itl.information_potential(first, BANDWIDTH)),
        "information": ("itl", lambda: itl.mutual_information(first, last)),
        "fastica": ("itl", lambda: ICA(method="fastica").fit(table).components_),
        "entropy": ("itl", lambda: ICA().fit(table).components_),
        "cma": (
            "itl",
            lambda: itl.equalize(samples, "qpsk", method="cma", taps=CMA_TAPS, step_size=CMA_STEP).view("f4"),
        ),
        "receiver": ("itl", lambda: itl.equalize(samples, "qpsk", sps=2).view("f4")),
        "echo": ("itl", lambda: call(frames)),
        "stable": ("itl", lambda: itl.sim.Stable(first[0]).draw(DRAWS, seed=1)),
        "nlms": ("itl", lambda: nlms([(first, last)])),
        "nlms-blocks": ("itl", lambda: nlms(blocks)),
        "padasip-nlms": ("padasip", lambda: padasip_nlms(first, last)),
    }
    write(timed(*jobs[job]))


if __name__ == "__main__":
    main()
