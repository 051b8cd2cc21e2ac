"""Arrays as people have them, and calls that are wrong."""

import multiprocessing
import os
import subprocess
import sys
import tracemalloc

import itl
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MIXED = np.round(100 * np.random.default_rng(1).laplace(size=(3000, 2)) @ [[1, 0.6], [0.5, 1]])


def unaligned(table):
    return np.frombuffer(b"0" + table.tobytes(), table.dtype, offset=1).reshape(table.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable frame": lambda table: pd.DataFrame(table).astype("Int64"),
    "by column": np.asfortranarray,
    "strided": lambda table: np.repeat(table, 2, axis=0)[::2],
    "reversed": lambda table: table[::-1].copy()[::-1],
    "big-endian": lambda table: table.astype(">f8"),
    "integers": lambda table: table.astype(np.int16),
    "objects": lambda table: table.astype(object),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("form", FORMS)
def test_equal_values_give_equal_results(form):
    table = FORMS[form](MIXED)
    assert itl.entropy(table) == itl.entropy(MIXED)
    assert_allclose(itl.separate(table), itl.separate(MIXED), atol=1e-6)
    first, second = FORMS[form](MIXED[:, 0]), FORMS[form](MIXED[:, 1])
    assert_array_equal(itl.RobustFilter(8).process(first, second), itl.RobustFilter(8).process(*MIXED.T))


def test_single_precision_stays():
    single, qpsk = MIXED.astype(np.float32), itl.sim.symbols("qpsk", 5000, 1, np.complex64)
    assert itl.separate(single).dtype == itl.cancel(single[:, 0], single[:, 0]).dtype == np.float32
    assert itl.Filter(4, 1e-6).process(*single.T).dtype == itl.RobustFilter(4).process(*single.T).dtype == np.float32
    assert itl.equalize(qpsk, "qpsk").dtype == itl.BlindEqualizer("qpsk").process(qpsk).dtype == np.complex64
    assert itl.equalize(qpsk.astype(complex), "qpsk").dtype == np.complex128


def test_a_contiguous_array_is_not_copied():
    large, by_column = np.tile(MIXED[:, 0], 100), np.asfortranarray(np.tile(MIXED, (100, 1)))
    tracemalloc.start()
    itl.information_potential(large, 10)
    itl.Filter(4, 1e-9).process(large, large)
    itl._separation.fit_matrices(by_column, None, notes={})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.nbytes / 4


def test_a_masked_sample_is_missing():
    spoilt = MIXED[:, 1].copy()
    spoilt[100] = 1e9
    masked, missing = np.ma.masked_greater(spoilt, 1e8), np.where(spoilt > 1e8, np.nan, spoilt)
    assert_array_equal(
        itl.RobustFilter(8).process(MIXED[:, 0], masked), itl.RobustFilter(8).process(MIXED[:, 0], missing)
    )


WRONG = [
    (lambda: itl.entropy([]), ValueError, "samples"),
    (lambda: itl.entropy(3.0), ValueError, "shape"),
    (lambda: itl.entropy(np.zeros((9, 2, 2))), ValueError, "shape"),
    (lambda: itl.entropy(np.zeros((9, 0))), ValueError, "dimension"),
    (lambda: itl.entropy(["a", "b"]), TypeError, "numbers"),
    (lambda: itl.entropy(None), TypeError, "numbers"),
    (lambda: itl.entropy(np.r_[MIXED[:, 0], np.nan]), ValueError, "3000"),
    (lambda: itl.entropy(MIXED, order=float("nan")), ValueError, "order"),
    (lambda: itl.entropy(MIXED, order="two"), TypeError, "order"),
    (lambda: itl.mutual_information(MIXED[:, 0], MIXED[:9, 1]), ValueError, "length"),
    (lambda: itl.mutual_information([1, 2] * 50, [1, np.nan] * 50), ValueError, "^y is NaN"),
    (lambda: itl.divergence(MIXED, MIXED, bandwidth=1), ValueError, "cauchy_schwarz"),
    (lambda: itl.bandwidth(MIXED, "magic"), ValueError, "silverman"),
    (lambda: itl.separate(MIXED, high_pass=1), ValueError, "rate"),
    (lambda: itl.separate(MIXED, method="magic"), ValueError, "fastica"),
    (lambda: itl.separate(np.zeros((0, 2), order="F")), ValueError, "samples"),
    (lambda: itl.separate(MIXED, components=-1), ValueError, "components"),
    (lambda: itl.equalize(MIXED[:, 0], "qam17"), ValueError, "17"),
    (lambda: itl.equalize(MIXED[:, 0], "bpsk", baud=9600), TypeError, "rate"),
    (lambda: itl.equalize(MIXED[:, 0], "bpsk", tapz=5), TypeError, "tapz"),
    (lambda: itl.cancel(MIXED, MIXED), ValueError, "columns"),
    (lambda: itl.cancel(*MIXED.T, suppress=True), ValueError, "rate"),
    (lambda: itl.EchoCanceller(100), ValueError, "rate"),
    (lambda: itl.RobustFilter(8).process([1j], [1j]), TypeError, "complex"),
    (lambda: itl.RobustFilter(8).process([1, 2], [1]), ValueError, "length"),
    (lambda: itl.Filter(4, 1e3).process(*MIXED.T), ValueError, "diverged"),
    (lambda: itl.Filter(4, 0.1).process([1.0]), TypeError, "desired"),
    (lambda: itl.Filter(4, 0.1, "mcc"), TypeError, "criterion"),
    (lambda: itl.Constellation([1, 1, -1, 1j]), ValueError, "point"),
    (lambda: itl.sim.Stable(2.5), ValueError, "alpha"),
    (lambda: itl.sim.Gaussian().draw(10**15), ValueError, "1000000000000000"),
]


@pytest.mark.parametrize(("call", "kind", "cause"), WRONG)
def test_a_wrong_call_names_its_cause(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_a_doubtful_result_warns():
    noise = itl.sim.Gaussian().draw(20_000, 1, complex)
    with pytest.warns(itl.ResultWarning, match="no lock"):
        itl.equalize(noise, "qpsk")
    with pytest.warns(itl.ResultWarning, match="no echo"):
        itl.cancel(noise.real, noise.imag)
    with pytest.warns(itl.ResultWarning):
        itl.separate(MIXED, method="picard", max_iterations=1)


# Each takes several seconds at the least. Gaussian sources never converge.
LONG = [
    "itl.ICA(method='fastica', max_iter=10**6, tol=1e-300).fit(noise.reshape(-1, 16))",
    "itl.mutual_information(*noise.reshape(2, -1, 5))",
    "itl.cancel(*noise.reshape(2, -1), method='rls', taps=256)",
    "itl.equalize(noise, 'bpsk', method='lms', taps=65_536)",
]
# A call that is not stopped raises the exception too, once it has ended. So the time is what shows it.
INTERRUPTED = """
import os, signal, threading, time, itl, numpy
from itl import ICA
signal.signal(signal.SIGINT, signal.default_int_handler)
noise, start = numpy.random.default_rng(1).normal(size=1_280_000), time.process_time()
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call}
except KeyboardInterrupt:
    print(time.process_time() - start)
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends itself a signal")
@pytest.mark.parametrize("call", LONG)
def test_other_threads_run_and_ctrl_c_stops_a_long_call(call):
    one_thread = {**os.environ, "RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    seconds = subprocess.check_output([sys.executable, "-c", INTERRUPTED.format(call=call)], env=one_thread)
    assert float(seconds) < 2


def parallel_results():
    return itl.mutual_information(*np.tile(MIXED, (10, 1)).T), itl.separate(np.tile(MIXED, (50, 1)))[0, 0]


@pytest.mark.skipif(os.name != "posix", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore::itl.ResultWarning")
def test_a_forked_child_has_threads_of_its_own():
    expected = parallel_results()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(parallel_results).get(timeout=60) == expected


def test_only_numpy_is_imported():
    check = "import sys, itl; assert not {'sklearn', 'mne', 'scipy', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
