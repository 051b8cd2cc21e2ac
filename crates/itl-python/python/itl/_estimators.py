"""Entropy, divergence and dependence. Rows are samples, several columns are one joint variable, and results are nats."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._convert import Array, settings, typed, warn
from ._stream import Stream

_QUADRATIC = ["cauchy_schwarz", "euclidean"]


def _estimate(name: str, variables: list[tuple[Array, str]], **given: object) -> Array:
    values, caveats = _native.estimate(name, variables, settings(**given))
    warn(caveats, stacklevel=4)
    return values


def _place(kind: str, kinds: list[str]) -> int:
    if kind not in kinds:
        raise ValueError(f"kind is {kind!r}, but must be one of {', '.join(kinds)}")
    return kinds.index(kind)


def _coded(name: str, values: Any) -> tuple[Array, str]:
    """`values`, with a number in place of each label."""
    try:
        return typed(name, values)
    except TypeError:
        table = np.asarray(values)
        if table.ndim == 1:
            return typed(name, np.unique(table.astype(str), return_inverse=True)[1])
        if table.ndim == 2:
            return typed(name, np.column_stack([_coded(name, column)[0] for column in table.T]))
        raise


def entropy(x: ArrayLike, order: float = 2, *, bandwidth: float | None = None) -> float:
    """Renyi's differential entropy. Order 1 is Shannon's; the default, as in the command, is the quadratic one.

    With a `bandwidth` it is that of the Parzen density of that width, and not an estimate of the true one.

    >>> x = np.random.default_rng(0).normal(size=10_000)
    >>> round(itl.entropy(x, order=1), 1)
    1.4
    """
    return float(_estimate("entropy", [typed("x", x)], order=order, bandwidth=bandwidth)[0])


def mutual_information(x: ArrayLike, y: ArrayLike, given: ArrayLike | None = None) -> float:
    """Shannon's mutual information, or what is left of it once `given` is known. Each may hold numbers or labels.

    >>> x = np.random.default_rng(0).normal(size=10_000)
    >>> round(itl.mutual_information(x, np.where(x > 0, "up", "down")), 1)
    0.7
    """
    variables = [_coded("x", x), _coded("y", y)] + ([] if given is None else [_coded("given", given)])
    return float(_estimate("mutual_information", variables)[0])


def transfer_entropy(source: ArrayLike, target: ArrayLike, lag: int = 1) -> float:
    """What `source` tells of `target` `lag` samples later, beyond what the target's last sample does.

    >>> x, noise = np.random.default_rng(0).normal(size=(2, 10_000))
    >>> itl.transfer_entropy(x, np.roll(x, 1) + noise) > 0.3
    True
    """
    return float(_estimate("transfer_entropy", [_coded("source", source), _coded("target", target)], lag=lag)[0])


def divergence(
    x: ArrayLike,
    y: ArrayLike,
    kind: Literal["kullback_leibler", "cauchy_schwarz", "euclidean"] = "kullback_leibler",
    *,
    bandwidth: float | None = None,
) -> float:
    """How far the law of `x` is from that of `y`.

    With a `bandwidth` it is that of their Parzen densities, for the two quadratic kinds only.

    >>> x, y = np.random.default_rng(0).normal(size=(2, 10_000))
    >>> round(itl.divergence(x, y + 1), 1)
    0.5
    """
    place = _place(kind, (["kullback_leibler"] if bandwidth is None else []) + _QUADRATIC)
    return float(_estimate("divergence", [typed("x", x), typed("y", y)], bandwidth=bandwidth)[place])


def two_sample_test(x: ArrayLike, y: ArrayLike, *, permutations: int | None = None, seed: int | None = None) -> float:
    """The p-value of the hypothesis that `x` and `y` have one law. They may be time series.

    >>> x, y = np.random.default_rng(0).normal(size=(2, 500))
    >>> itl.two_sample_test(x, 2 * y) < 0.01
    True
    """
    return float(_estimate("two_sample_test", [typed("x", x), typed("y", y)], permutations=permutations, seed=seed)[0])


class Dependence(NamedTuple):
    """Two matrices over the columns of a table. Without permutations there are no p-values."""

    information: Array
    p_value: Array | None


def dependence(
    table: ArrayLike,
    given: ArrayLike | None = None,
    *,
    lag: int | None = None,
    permutations: int | None = None,
    seed: int | None = None,
) -> Dependence:
    """The mutual information of each pair of columns, and the p-value of their independence.

    With a `lag` it is the transfer entropy from row to column. The rows may be a time series.

    >>> x, y = np.random.default_rng(0).normal(size=(2, 1000))
    >>> information, p_value = itl.dependence(np.column_stack([x, y, x * x + 0.5 * y]))
    >>> bool(p_value[0, 2] < 0.01 < p_value[0, 1])
    True
    """
    values, dtype = _coded("the table", table)
    if values.ndim != 2:
        raise ValueError(f"the table has shape {values.shape}, but must be samples by columns")
    variables = [(column, dtype) for column in values.T] + ([] if given is None else [_coded("given", given)])
    found = _estimate(
        "dependence", variables, is_given=given is not None, lag=lag, permutations=permutations, seed=seed
    )
    pairs = np.reshape(found, (values.shape[1], -1, 2))
    return Dependence(pairs[..., 0], None if permutations == 0 else pairs[..., 1])


def bandwidth(x: ArrayLike, rule: Literal["robust", "silverman", "scott", "cross-validation"] | None = None) -> float:
    """A Parzen width for `x`, by default by the rule that outliers and ties do not move.

    >>> x = np.random.default_rng(0).normal(size=1000)
    >>> round(itl.bandwidth(np.append(x, 1e6)) / itl.bandwidth(x), 1)
    1.0
    """
    return float(_estimate("bandwidth", [typed("x", x)], rule=rule)[0])


def quadratic_mutual_information(
    x: ArrayLike,
    y: ArrayLike,
    bandwidths: tuple[float, float],
    kind: Literal["cauchy_schwarz", "euclidean"] = "cauchy_schwarz",
) -> float:
    """The divergence of the joint Parzen density from the product of its margins, at a width for `x` and one for `y`.

    >>> x, y = np.random.default_rng(0).normal(size=(2, 2000))
    >>> dependent, independent = (itl.quadratic_mutual_information(x, z, (0.3, 0.3)) for z in (x * x, y))
    >>> dependent > 10 * independent
    True
    """
    place, (first, second) = _place(kind, _QUADRATIC), bandwidths
    variables = [typed("x", x), typed("y", y)]
    return float(_estimate("quadratic_mutual_information", variables, bandwidth=first, y_bandwidth=second)[place])


def information_potential(x: ArrayLike, bandwidth: float) -> float:
    """The integral of the squared Parzen density, in linear time.

    >>> round(itl.information_potential([0.0, 0.0], bandwidth=1), 3)
    0.282
    """
    return float(_estimate("information_potential", [typed("x", x)], bandwidth=bandwidth)[0])


def density(x: ArrayLike, at: ArrayLike, bandwidth: float) -> Array:
    """The Parzen density of `x` at each of the points `at`.

    >>> itl.density([0.0, 0.0], [0.0], bandwidth=1).round(3)
    array([0.399])
    """
    return _estimate("density", [typed("x", x), typed("at", at)], bandwidth=bandwidth)


def correntropy(x: ArrayLike, y: ArrayLike, bandwidth: float) -> float:
    """The mean of a Gaussian kernel on `x - y`: a similarity that outliers cannot spoil.

    >>> itl.correntropy([1, 2, 3], [1, 2, 1e6], bandwidth=1) > itl.correntropy([1, 2, 3], [3, 4, 5], bandwidth=1)
    True
    """
    return float(_estimate("correntropy", [typed("x", x), typed("y", y)], bandwidth=bandwidth)[0])


class Accumulator(Stream):
    """The quadratic entropy of a stream's Parzen density, in memory that does not grow with its length.

    >>> accumulator = itl.Accumulator(bandwidth=0.1)
    >>> accumulator.process(np.random.default_rng(0).normal(size=10_000))
    >>> round(accumulator.quadratic_entropy(), 1)
    1.3
    """

    def __init__(self, bandwidth: float, dimension: int = 1) -> None:
        self._start("Accumulator", float, {"bandwidth": bandwidth, "dimension": dimension})

    def process(self, samples: ArrayLike) -> None:
        """Adds a block."""
        self._object.call("process", *typed("samples", samples))

    def quadratic_entropy(self) -> float:
        """Of all samples so far."""
        return float(self._ask("quadratic_entropy"))

    def information_potential(self) -> float:
        """Of all samples so far."""
        return float(self._ask("information_potential"))
