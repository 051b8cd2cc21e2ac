"""Noises, symbols and channels. One `seed` gives one result on any machine, and `None` a fresh one."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._constellation import Constellation
from ._convert import Array, numbers, sample_type, settings, warn

Form = Literal["s0", "s1"]


def _seed(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else seed


def _draw(source: object, count: int, seed: int | None, dtype: DTypeLike) -> Array:
    return _native.draw(sample_type(dtype), settings(source=source, count=count, seed=_seed(seed)))


@dataclass(frozen=True)
class Noise:
    """Any of the laws below. A power is a variance."""

    def __post_init__(self) -> None:
        self.draw(0, 0)

    def draw(self, count: int, seed: int | None = None, dtype: DTypeLike = float) -> Array:
        """`count` samples, real or complex.

        >>> itl.sim.Gaussian(2.0).draw(3, seed=1, dtype=np.complex64).dtype
        dtype('complex64')
        """
        return _draw(self, count, seed, dtype)


@dataclass(frozen=True)
class Gaussian(Noise):
    """White Gaussian noise."""

    power: float = 1.0


@dataclass(frozen=True)
class BernoulliGaussian(Noise):
    """A Gaussian background, with Gaussian impulses on a share of the samples."""

    background_power: float
    probability: float
    impulse_power: float


@dataclass(frozen=True)
class GaussianMixture(Noise):
    """Gaussians, each a probability and a power."""

    components: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class MiddletonClassA(Noise):
    """Middleton's class A noise."""

    impulsive_index: float
    gaussian_ratio: float
    power: float


@dataclass(frozen=True)
class Bursty(Noise):
    """Impulses in bursts, whose mean length and gap are in samples."""

    background_power: float | None = None
    impulse_power: float | None = None
    mean_burst: float | None = None
    mean_gap: float | None = None


@dataclass(frozen=True)
class IsotropicStable(Noise):
    """Stable noise whose impulses hit I and Q together."""

    alpha: float
    scale: float


@dataclass(frozen=True)
class Stable(Noise):
    """The alpha-stable law. Form s0 is continuous in alpha; s1 is SciPy's default.

    >>> cauchy = itl.sim.Stable(alpha=1)
    >>> cauchy.cdf([0, 1]).round(6)
    array([0.5 , 0.75])
    """

    alpha: float
    beta: float = 0.0
    scale: float = 1.0
    location: float = 0.0
    form: Form = "s0"

    def _at(self, function: str, points: ArrayLike) -> Array:
        array = numbers("the points", points)
        return _native.stable(function, array.ravel(), settings(law=self)).reshape(array.shape)

    def density(self, x: ArrayLike) -> Array:
        """The probability density at each of `x`."""
        return self._at("density", x)

    def log_density(self, x: ArrayLike) -> Array:
        """Its logarithm."""
        return self._at("log_density", x)

    def cdf(self, x: ArrayLike) -> Array:
        """The probability of a draw below each of `x`."""
        return self._at("cdf", x)

    def survival(self, x: ArrayLike) -> Array:
        """That of a draw above."""
        return self._at("survival", x)

    def quantiles(self, probabilities: ArrayLike) -> Array:
        """The inverse of `cdf`."""
        return self._at("quantiles", probabilities)


def fit(noise: ArrayLike, form: Form = "s0") -> Stable:
    """The likeliest stable law for `noise`, as `itl fit` gives it. I and Q of complex noise are pooled.

    >>> round(itl.fit(itl.sim.Stable(1.5).draw(20_000, seed=1)).alpha, 1)
    1.5
    """
    noise = numbers("the noise", noise)
    if noise.dtype.kind == "c" and noise.ndim == 1:
        noise = np.ascontiguousarray(noise).view(noise.real.dtype)
    (alpha, beta, scale, location), (is_converged, is_resolved, is_close) = _native.fit(noise, settings(form=form))
    warn([] if is_converged else ["the search did not end at a maximum of the likelihood"])
    warn([] if is_resolved else ["the noise is smaller than its rounding step, which biases the fit"])
    warn([] if is_close or not is_resolved else ["no stable law describes this noise well"])
    return Stable(alpha, beta, scale, location, form)


def symbols(
    constellation: str | Constellation, count: int, seed: int | None = None, dtype: DTypeLike = complex
) -> Array:
    """Random points of a constellation."""
    return _draw({"class": "symbols", "constellation": constellation}, count, seed, dtype)


def speech_like(count: int, seed: int | None = None, dtype: DTypeLike = float) -> Array:
    """Coloured noise in syllables."""
    return _draw({"class": "speech_like"}, count, seed, dtype)


def echo_path(taps: int, seed: int | None = None, dtype: DTypeLike = float) -> Array:
    """The taps of a random, decaying echo."""
    return _draw({"class": "echo_path"}, taps, seed, dtype)


def multipath(profile: Sequence[float], seed: int | None = None, dtype: DTypeLike = complex) -> Array:
    """Random taps with this `profile`."""
    return _draw({"class": "multipath", "profile": profile}, len(profile), seed, dtype)


def modulate(
    symbols: ArrayLike,
    samples_per_symbol: float,
    *,
    roll_off: float | None = None,
    carrier: float | None = None,
    ramp: float | None = None,
    clock_error: float | None = None,
    keying: Literal["oqpsk", "pi4-dqpsk"] | None = None,
    dtype: DTypeLike = complex,
) -> Array:
    """`symbols` on root-raised-cosine pulses and a `carrier` in cycles a symbol. A real `dtype` gives a passband."""
    given = settings(
        samples_per_symbol=samples_per_symbol,
        roll_off=roll_off,
        carrier=carrier,
        ramp=ramp,
        clock_error=clock_error,
        keying=keying,
    )
    return _native.modulate(symbols, sample_type(dtype), given)


@dataclass(frozen=True)
class Channel:
    """An FIR channel. Any other impairment makes its output complex.

    `fading` is a Doppler in cycles a sample and a Rice factor, `carrier_offset` is in cycles a sample, `phase_noise` is
    the deviation of each step in radians, and `iq_imbalance` is a gain in dB and a phase in radians.

    >>> itl.sim.Channel([1, 0.5]).apply([1, 0, 0])
    array([1. , 0.5, 0. ])
    """

    taps: ArrayLike
    fading: tuple[float, float] | None = None
    carrier_offset: float | None = None
    phase_noise: float | None = None
    iq_imbalance: tuple[float, float] | None = None

    def apply(self, signal: ArrayLike, seed: int | None = None) -> Array:
        """`signal` as it is received, from a silent start."""
        signal, taps = numbers("the signal", signal), numbers("taps", self.taps)
        impairments = {name: value for name, value in vars(self).items() if name != "taps" and value is not None}
        dtype = sample_type(signal.dtype, np.complex64 if impairments or taps.dtype.kind == "c" else np.float32)
        return _native.channel(signal, taps, dtype, settings(seed=_seed(seed), **impairments))
