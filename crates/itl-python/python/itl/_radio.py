"""From a raw capture to symbols and bits."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._constellation import Constellation
from ._convert import Array, settings, typed, warn
from ._stream import Stream

_NO_LOCK = "there was no lock, so the symbols are not to be trusted; check the constellation, the baud and the carrier"


class Interval(NamedTuple):
    """A stretch in which the receiver was locked: its symbols, its input samples, and what was measured in it."""

    start: int
    end: int
    start_sample: int
    end_sample: int
    snr_db: float
    baud: float
    carrier: float
    follows_slip: bool


class Reception(NamedTuple):
    """All that a capture gives. A log-likelihood ratio is ln(P(0) / P(1))."""

    symbols: Array
    bits: Array
    llrs: Array
    intervals: list[Interval]
    training_delay: int | None


def _timing(rate: float | None, baud: float | None, sps: float | None, carrier: float | None) -> dict[str, Any]:
    """The receiver's rate, baud and carrier, which share one unit."""
    if baud is not None and sps is not None:
        raise TypeError("give baud or sps, and not both")
    if rate is None and (baud is not None or carrier is not None):
        raise TypeError("baud and carrier need the sample rate")
    if sps is not None and not sps > 0:
        raise ValueError(f"sps is {sps}, but must be above 0")
    if baud is None:
        baud = rate if sps is None else (rate or 1.0) / sps
    return {"sample_rate": rate, "baud": baud, "carrier": carrier}


def _slips(intervals: list[Interval]) -> list[str]:
    starts = [str(interval.start) for interval in intervals if interval.follows_slip]
    more = f" and {len(starts) - 1} more times" if len(starts) > 1 else ""
    return [f"the lock broke before symbol {start}{more}: what follows may have slipped" for start in starts[:1]]


def _in_precision(symbols: Array, dtype: str) -> Array:
    return symbols.astype(np.result_type(symbols, np.finfo(dtype).dtype), copy=False)


def equalize(
    samples: ArrayLike,
    constellation: str | Constellation,
    *,
    rate: float | None = None,
    baud: float | None = None,
    carrier: float | None = None,
    sps: float | None = None,
    train: ArrayLike | None = None,
    method: str = "auto",
    **options: Any,
) -> Array:
    """The soft symbols in a capture, as `itl equalize` gives them. Several columns are antennas or polarizations.

    Give the nominal `baud` and `carrier` in the unit of `rate`, or the samples a symbol as `sps`. `train` holds the first
    symbols sent. The `options` of auto are those of `Receiver`. The other methods take synchronized samples: cma, mma,
    rde, lms, nlms, rls and mcc, with `taps`, `step_size`, `bandwidth`, `forgetting`, `widely_linear` and `feedback_taps`.

    >>> sent = itl.sim.symbols("qpsk", 5000, seed=1)
    >>> capture = itl.sim.modulate(sent, 5, carrier=1.25, clock_error=1e-3, dtype=np.float32)
    >>> symbols = itl.equalize(capture, "qpsk", rate=48_000, baud=9600, carrier=12_000)
    >>> itl.score("qpsk", sent, symbols).symbol_error_rate
    0.0
    """
    (samples, dtype), timing = typed("samples", samples), _timing(rate, baud, sps, carrier)
    if method == "auto":
        given = settings(constellation=constellation, **timing, **options)
        (symbols, stretches), _, _ = _native.demodulate(samples, dtype, given, train, False)
        is_locked = bool(stretches)
        warn(_slips([Interval(*stretch) for stretch in stretches]))
    else:
        ratio = rate / baud if rate and baud else sps
        whole = round(ratio) if ratio is not None and abs(ratio - round(ratio)) < 1e-9 else ratio
        given = settings(
            constellation=constellation, method=method, samples_per_symbol=whole, carrier=carrier, **options
        )
        symbols, is_locked = _native.equalize(samples, dtype, given, train)
    warn([] if is_locked else [_NO_LOCK])
    return _in_precision(symbols, dtype)


def demodulate(
    samples: ArrayLike,
    constellation: str | Constellation,
    *,
    rate: float | None = None,
    baud: float | None = None,
    carrier: float | None = None,
    sps: float | None = None,
    train: ArrayLike | None = None,
    **options: Any,
) -> Reception:
    """`equalize`, with the hard bits, their log-likelihood ratios and the locked stretches too.

    >>> capture = itl.sim.modulate(itl.sim.symbols("bpsk", 5000, seed=1), 4, clock_error=0.01)
    >>> reception = itl.demodulate(capture, "bpsk", sps=4)
    >>> len(reception.intervals), len(reception.bits) == len(reception.symbols)
    (1, True)
    """
    samples, dtype = typed("samples", samples)
    given = settings(constellation=constellation, **_timing(rate, baud, sps, carrier), **options)
    (symbols, stretches), training_delay, (bits, llrs) = _native.demodulate(samples, dtype, given, train, True)
    intervals = [Interval(*stretch) for stretch in stretches]
    warn(_slips(intervals) if intervals else [_NO_LOCK])
    return Reception(_in_precision(symbols, dtype), bits, llrs, intervals, training_delay)


class Receiver(Stream):
    """`equalize` for a stream. Its symbols are in single precision, and `intervals` lists the stretches that have ended.

    The `options` are `streams`, `roll_off`, `window`, `taps`, `widely_linear` and `feedback_taps`.

    >>> capture = itl.sim.modulate(itl.sim.symbols("qpsk", 5000, seed=1), 4)
    >>> receiver = itl.Receiver("qpsk", sps=4)
    >>> blocks = [receiver.process(block) for block in np.array_split(capture, 10)] + [receiver.flush()]
    >>> len(receiver.intervals)
    1
    """

    def __init__(
        self,
        constellation: str | Constellation,
        *,
        rate: float | None = None,
        baud: float | None = None,
        carrier: float | None = None,
        sps: float | None = None,
        inputs: int = 1,
        dtype: DTypeLike | None = None,
        **options: Any,
    ) -> None:
        self.intervals: list[Interval] = []
        self._inputs = inputs
        timing = _timing(rate, baud, sps, carrier)
        self._start("Receiver", dtype, {"constellation": constellation, **timing, "inputs": inputs, **options})

    def train(self, symbols: ArrayLike) -> None:
        """Looks for these first symbols, which fix the delay and the rotation."""
        self._tell("train", symbols)

    def process(self, samples: ArrayLike) -> Array:
        """The symbols that this block completes. Several inputs are columns."""
        if self._early_calls is not None:
            self._adopt_type(samples)
        return self._symbols(*self._object.call("process", samples, self._inputs))

    def flush(self) -> Array:
        """Ends the stream, and gives the symbols that the delay still held."""
        return self._symbols(*self._ask("flush"))

    def _symbols(self, symbols: Array, stretches: list[Any]) -> Array:
        for stretch in stretches:
            self.intervals.append(Interval(*stretch))
        return symbols

    @property
    def delay(self) -> int:
        """The most samples that can follow a symbol before it is given out."""
        return int(self._ask("delay"))

    @property
    def is_locked(self) -> bool:
        """Whether the latest symbols are in a locked stretch."""
        return bool(self._ask("is_locked"))
