"""Times a peer as `convrun bench` times itself."""

import statistics
import time
from collections.abc import Callable

FEWEST_SAMPLES = 5


def median_us(run: Callable[[int], None], budget_ms: float) -> float:
    """`run(count)` does the work that many times and waits. Trains of 2 ms hide the wait."""

    def timed(count: int) -> float:
        start = time.perf_counter()
        run(count)
        return (time.perf_counter() - start) * 1e6

    run(1)  # compiles
    length = max(1, min(200, int(2000 / timed(1))))
    samples: list[float] = []
    while sum(samples) < budget_ms * 1000 or len(samples) < FEWEST_SAMPLES:
        samples.append(timed(length))
    return statistics.median(samples) / length
