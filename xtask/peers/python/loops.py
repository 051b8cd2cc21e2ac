"""loops.py BUDGET f32|f64 real|complex RULE TAPS STEP: adaptive filters as a numba user writes them."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from protocol import ARGUMENTS, Array, read, timed, write


def compiled(loop: Callable[..., Array]) -> Callable[..., Array]:
    """The loop as machine code, free to reorder its sums."""
    result: Callable[..., Array] = numba.njit(loop, fastmath=True, cache=True, error_model="numpy")
    return result


@compiled
def real_loop(is_mcc: bool, taps: int, step: float, samples: Array, desired: Array) -> Array:
    """NLMS, or MCC at bandwidth 1."""
    real = samples.dtype.type
    weights, outputs = np.zeros(taps, samples.dtype), np.zeros_like(desired)
    for now in range(taps - 1, len(desired)):
        window = samples[now + 1 - taps : now + 1]
        output, energy = real(0), real(1e-3)
        if is_mcc:
            for tap in range(taps):
                output += weights[tap] * window[tap]
            error = desired[now] - output
            gain = real(step) * error * np.exp(real(-0.5) * error * error)
        else:
            for tap in range(taps):
                output += weights[tap] * window[tap]
                energy += window[tap] * window[tap]
            gain = real(step) * (desired[now] - output) / energy
        outputs[now] = output
        for tap in range(taps):
            weights[tap] += gain * window[tap]
    return outputs


@compiled
def complex_loop(is_blind: bool, taps: int, step: float, re: Array, im: Array, desired: Array) -> Array:
    """LMS, or CMA at modulus 1, with the real and imaginary parts apart."""
    real = re.dtype.type
    weights_re, weights_im, outputs = np.zeros(taps, re.dtype), np.zeros(taps, re.dtype), np.zeros_like(desired)
    weights_re[taps - 1 - taps // 2] = 1
    for now in range(taps - 1, len(desired)):
        window_re, window_im = re[now + 1 - taps : now + 1], im[now + 1 - taps : now + 1]
        output_re = output_im = real(0)
        for tap in range(taps):
            output_re += weights_re[tap] * window_re[tap] - weights_im[tap] * window_im[tap]
            output_im += weights_re[tap] * window_im[tap] + weights_im[tap] * window_re[tap]
        outputs[now] = complex(output_re, output_im)
        shortfall = real(1) - output_re * output_re - output_im * output_im
        gain_re = real(step) * (shortfall * output_re if is_blind else desired[now].real - output_re)
        gain_im = real(step) * (shortfall * output_im if is_blind else desired[now].imag - output_im)
        for tap in range(taps):
            weights_re[tap] += gain_re * window_re[tap] + gain_im * window_im[tap]
            weights_im[tap] += gain_im * window_re[tap] - gain_re * window_im[tap]
    return outputs


def main() -> None:
    precision, kind, rule, taps, step = ARGUMENTS
    real = np.float32 if precision == "f32" else np.float64
    samples, desired = read("input").astype(real), read("desired").astype(real)
    if kind == "real" and rule in ("nlms", "mcc"):
        run = partial(real_loop, rule == "mcc", int(taps), float(step), samples, desired)
    elif kind == "complex" and rule in ("lms", "cma"):
        parts = samples[0::2].copy(), samples[1::2].copy()
        symbols = desired.view(np.result_type(real, np.complex64))
        run = partial(complex_loop, rule == "cma", int(taps), float(step), *parts, symbols)
    else:
        raise SystemExit(f"the numba loop is not timed on {kind} {rule}")
    run()  # Compiles.
    write(timed("numba", run).view(real))


if __name__ == "__main__":
    main()
