"""potential.py BUDGET kdepy|finufft DIMENSIONS WIDTH GRID|TOLERANCE: the information potential."""

import finufft
import numpy as np
from KDEpy import FFTKDE  # type: ignore[import-untyped]

from protocol import ARGUMENTS, Array, read, timed, write


def by_kdepy(points: Array, width: float, grid_size: int) -> float:
    """The integral of the squared density, on KDEpy's grid."""
    grid, density = FFTKDE(bw=width).fit(points).evaluate(grid_size)
    grid = grid.reshape(len(density), -1)
    return float(density @ density * np.prod((grid[-1] - grid[0]) / (grid_size - 1)))


def by_finufft(points: Array, width: float, tolerance: float) -> float:
    """The same integral by Parseval's theorem, from the sample's characteristic function."""
    reach = np.sqrt(-np.log(tolerance))
    axes = np.ascontiguousarray(points.T)
    periods = np.ptp(axes, axis=1) + 2 * width * reach
    modes = [2 * int(reach / width * period / (2 * np.pi) + 1) for period in periods]
    plan = finufft.Plan(1, modes, eps=tolerance, nthreads=1)
    plan.setpts(*(axes * (2 * np.pi / periods)[:, None]))
    power = np.abs(plan.execute(np.ones(len(points), complex))) ** 2
    for count, period in zip(modes[::-1], periods[::-1], strict=True):
        frequencies = 2 * np.pi / period * np.arange(-count // 2, count // 2)
        power = power @ np.exp(-((width * frequencies) ** 2)) / period
    return float(power / len(points) ** 2)


def main() -> None:
    peer, dimensions, width, setting = ARGUMENTS
    points = read("input").reshape(-1, int(dimensions))
    if peer == "kdepy":
        write(timed("KDEpy", lambda: by_kdepy(points, float(width), int(setting))))
    else:
        write(timed("finufft", lambda: by_finufft(points, float(width), float(setting))))


if __name__ == "__main__":
    main()
