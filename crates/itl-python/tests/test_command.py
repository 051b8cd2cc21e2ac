"""Results equal the command's."""

import itl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_estimators(command, tmp_path):
    x, y, z = np.random.default_rng(1).normal(size=(3, 2000))
    table = np.column_stack([x, x * x + y, z])
    for name, values in {"x": x, "y": 1.5 * y, "table": table}.items():
        np.save(tmp_path / name, values)
    assert itl.entropy(table) == command("entropy table.npy")["entropy"]
    assert itl.entropy(x, 1) == command("entropy x.npy --order 1")["entropy"]
    assert itl.entropy(x, bandwidth=0.3) == pytest.approx(command("entropy x.npy --bandwidth 0.3")["entropy"], 1e-12)
    found = command("divergence x.npy y.npy")
    assert (itl.divergence(x, 1.5 * y), itl.two_sample_test(x, 1.5 * y)) == (
        found["kullback_leibler"],
        found["p_value"],
    )
    found = command("divergence x.npy y.npy --bandwidth 0.3")
    assert itl.divergence(x, 1.5 * y, "euclidean", bandwidth=0.3) == found["euclidean"]
    assert itl.bandwidth(x, "scott") == command("entropy x.npy --bandwidth scott")["bandwidth"]
    found = command("dependence table.npy --bandwidth 0.3 --permutations 0")
    assert itl.quadratic_mutual_information(z, x, (0.3, 0.3)) == found["mutual_information"][2][0]
    found = command("dependence table.npy")
    assert_array_equal(itl.dependence(table), [found["mutual_information"], found["p_value"]])
    assert itl.mutual_information(x, table[:, 1]) == found["mutual_information"][0][1]
    assert (
        itl.mutual_information(x, table[:, 1], z)
        == command("dependence table.npy --given 2")["mutual_information"][0][1]
    )
    assert itl.transfer_entropy(x, z, 2) == command("dependence table.npy --lag 2")["transfer_entropy"][0][2]


def test_noise_and_its_fit(command, tmp_path):
    command("simulate noise -o noise.npy --alpha 1.3 --samples 5000 --seed 7")
    noise = np.load(tmp_path / "noise.npy")
    assert_array_equal(itl.sim.Stable(1.3).draw(5000, seed=7), noise)
    assert itl.fit(noise).alpha == command("fit noise.npy")["alpha"]


def test_separation(command, tmp_path):
    command("simulate mixture -o mixed.npy --samples 5000")
    command("separate mixed.npy -o sources.npy")
    mixed, sources = np.load(tmp_path / "mixed.npy"), np.load(tmp_path / "sources.npy")
    assert_array_equal(itl.separate(mixed), sources)
    assert_allclose(itl.ICA().fit_transform(mixed), sources, atol=1e-9)


@pytest.mark.parametrize("method", ["auto", "cma"])
def test_equalization(command, tmp_path, method):
    command("simulate link -o link.cf32 --constellation qpsk --samples 20000")
    command(f"equalize link.cf32 -o symbols.cf32 --constellation qpsk --method {method}")
    received, symbols = (np.fromfile(tmp_path / name, np.complex64) for name in ("link.cf32", "symbols.cf32"))
    assert_array_equal(itl.equalize(received, "qpsk", method=method), symbols, strict=True)


def test_reception(command, tmp_path):
    air = "--rate 48000 --baud 9600 --carrier 12000 --constellation bpsk"
    command(f"simulate link -o air.npy {air}")
    np.load(tmp_path / "air.npy").astype(np.float32).tofile(tmp_path / "air.f32")
    found = command(f"equalize air.f32 -o symbols.cf32 --bits bits.bin --llr llr.f32 {air}")
    ours = itl.demodulate(np.fromfile(tmp_path / "air.f32", np.float32), "bpsk", rate=48000, baud=9600, carrier=12000)
    assert_array_equal(ours.symbols, np.fromfile(tmp_path / "symbols.cf32", np.complex64))
    assert_array_equal(ours.bits, np.fromfile(tmp_path / "bits.bin", np.uint8))
    assert_array_equal(ours.llrs, np.fromfile(tmp_path / "llr.f32", np.float32))
    assert [interval._asdict() for interval in ours.intervals] == found["intervals"]


@pytest.mark.parametrize("suppress", [False, True])
def test_cancellation(command, tmp_path, suppress):
    command("simulate echo -o mic.npy --delay 300 --rate 16000")
    command("cancel mic.reference.npy mic.npy -o clean.npy --rate 16000" + " --suppress" * suppress)
    reference, primary, clean = (np.load(tmp_path / name) for name in ("mic.reference.npy", "mic.npy", "clean.npy"))
    assert_array_equal(itl.cancel(reference, primary, 16000, suppress=suppress), clean)
    np.save(tmp_path / "short.npy", reference[:45_000])
    command("cancel short.npy mic.npy -o clean.npy --rate 16000" + " --suppress" * suppress)
    assert_array_equal(
        itl.cancel(reference[:45_000], primary, 16000, suppress=suppress), np.load(tmp_path / "clean.npy")
    )
