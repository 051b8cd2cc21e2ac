"""Sources from mixed channels. A recording is samples by channels, and NaN marks a missing sample."""

import json
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, cast

from numpy.typing import ArrayLike

from . import _native
from ._convert import Array, settings, typed, warn
from ._stream import Adaptive, Saved, real_call


class Separation(Saved):
    """A fitted separation, which can be applied to more of the recording, and pickled.

    `method` is entropy, fastica, picard, infomax, jade or convolutive. By default it is the one that suits the
    recording, which for audio needs the `rate`. The fit leaves out the ranges of samples in `left_out`, and
    what lies below `high_pass` Hz. By default that is 1 Hz for entropy if drift is strong, and 0 takes all.

    >>> sources = np.random.default_rng(0).laplace(size=(5000, 2))
    >>> recording = sources @ [[1, 0.6], [0.5, 1]]
    >>> separation = itl.Separation(recording)
    >>> cleaned = separation.remove(recording, separation.sources_like(recording, sources[:, 0]))
    >>> bool(abs(np.corrcoef(cleaned[:, 0], sources[:, 0])[0, 1]) < 0.05)
    True
    """

    _kind = "Separation"

    def __init__(
        self,
        recording: ArrayLike,
        rate: float | None = None,
        *,
        method: str | None = None,
        components: int | None = None,
        max_iterations: int | None = None,
        left_out: Sequence[tuple[int, int]] = (),
        high_pass: float | None = None,
    ) -> None:
        notes = {"rate": rate, "high_pass": high_pass, "left_out": left_out}
        recording = self._fit(
            recording, None, notes=notes, method=method, components=components, max_iterations=max_iterations
        )
        warn(self._object.call("doubts", recording, settings(**notes)))

    def _fit(self, recording: ArrayLike, start: ArrayLike | None, **given: object) -> Array:
        recording, self._dtype = typed("the recording", recording)
        self._object = _native.separate(recording, self._dtype, settings(**given), start)
        return recording

    def transform(self, recording: ArrayLike) -> Array:
        """The sources, strongest first."""
        return cast(Array, self._object.call("transform", recording, None))

    def remove(self, recording: ArrayLike, sources: Iterable[int]) -> Array:
        """The recording without these sources."""
        return cast(Array, self._object.call("remove", recording, json.dumps(list(map(operator.index, sources)))))

    def sources_like(self, recording: ArrayLike, references: ArrayLike) -> list[int]:
        """The sources that match any column of `references`, such as an EOG or an ECG."""
        return list(self._object.call("sources_like", recording, references))

    @property
    def unmixing(self) -> Array | None:
        """Sources by channels. Like `mixing` and `mean`, it is `None` for a convolutive separation."""
        return cast(Array | None, self._ask("unmixing"))

    @property
    def mixing(self) -> Array | None:
        """Channels by sources."""
        return cast(Array | None, self._ask("mixing"))

    @property
    def mean(self) -> Array | None:
        """Each channel's mean."""
        return cast(Array | None, self._ask("mean"))

    @property
    def variance_shares(self) -> Array:
        """Each source's share of the recording's variance."""
        return cast(Array, self._ask("variance_shares"))

    def __repr__(self) -> str:
        return f"<Separation of {len(self.variance_shares)} sources: {self._ask('status')[1]}>"


def fit_matrices(recording: Array, start: Array | None, **given: object) -> tuple[Array, Array, Array, int, str | None]:
    """An instantaneous fit's unmixing, mixing, mean and iterations, and the cause if it did not converge."""
    fit = Separation.__new__(Separation)
    fit._fit(recording, start, **given)
    is_converged, status = fit._ask("status")
    cause = None if is_converged else f"the fit did not converge: {status}"
    return fit._ask("unmixing"), fit._ask("mixing"), fit._ask("mean"), fit._ask("iterations"), cause


def separate(recording: ArrayLike, rate: float | None = None, **options: Any) -> Array:
    """The sources in a recording, as `itl separate` gives them. The `options` are those of `Separation`.

    >>> sources = np.random.default_rng(0).laplace(size=(5000, 2))
    >>> found = itl.separate(sources @ [[1, 0.6], [0.5, 1]])
    >>> bool(abs(np.corrcoef(found.T, sources.T)[:2, 2:]).max(axis=0).min() > 0.99)
    True
    """
    return Separation(recording, rate, **options).transform(recording)


class OnlineIca(Adaptive):
    """The rules of Lu & Chu (2014), which adapt on every sample. All but `whitening` and `natural` need white input.

    `dual` also takes `nonlinearity`, `orthogonality` and `averaging`; the others need a `step_size`.

    >>> ica = itl.OnlineIca(2, "whitening", step_size=1e-3)
    >>> white = ica.process(3 * np.random.default_rng(0).normal(size=(20_000, 2)))
    >>> round(float(white[10_000:].std()), 1)
    1.0
    """

    def __init__(
        self, channels: int, rule: Literal["dual", "natural", "stochastic", "whitening"] = "dual", **options: Any
    ) -> None:
        self._start(f"OnlineIca, {rule}", float, {"channels": channels, **options})
        self._given = {"rule": rule, **self._given}

    def process(self, frames: ArrayLike) -> Array:
        """The outputs for a block of samples by channels."""
        outputs: Array = self._object.call(real_call(frames), frames, None)
        return outputs

    @property
    def matrix(self) -> Array:
        """The present unmixing."""
        return cast(Array, self._ask("matrix"))
