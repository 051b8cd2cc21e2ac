"""ica.py BUDGET sklearn|picard CHANNELS f32|f64: the unmixing matrix, row by row."""

import numpy as np
from picard import picard  # type: ignore[import-untyped]
from sklearn.decomposition import FastICA  # type: ignore[import-untyped]

from protocol import ARGUMENTS, read, timed, write


def main() -> None:
    peer, count, variant = ARGUMENTS
    channels = read("input").reshape(int(count), -1)
    if peer == "sklearn":
        rows = np.ascontiguousarray(channels.T, np.float32 if variant == "f32" else np.float64)
        # The eigenvalue solver is faster than scikit-learn's default.
        model = FastICA(max_iter=200, tol=1e-4, whiten_solver="eigh", random_state=0)
        write(timed("scikit-learn", lambda: model.fit(rows)).components_)
    else:
        whitening, rotation, _ = timed(
            "python-picard",
            lambda: picard(channels, max_iter=100, tol=1e-7, fastica_it=10, random_state=0, check_fun=False),
        )
        write(rotation @ whitening)


if __name__ == "__main__":
    main()
