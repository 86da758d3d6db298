"""Times work on the GPU, launched back to back from a CUDA graph."""

import math
import statistics
from collections.abc import Callable, Sequence

import torch

TRAIN_US = 2000
LONGEST_TRAIN = 200
HOST_US = 200  # more than the host adds to a single launch

Launch = Callable[[], object]


def _time_us(work: Launch) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000


def median_us(launch: Launch, budget_ms: float) -> float:
    """As `convrun bench` does it: a warm-up, then the median of trains of about 2 ms."""
    launch()
    length = max(1, min(int(TRAIN_US / _time_us(launch)) * 2, LONGEST_TRAIN))
    graph = torch.cuda.CUDAGraph()
    graph_stream = torch.cuda.Stream()
    with torch.cuda.stream(graph_stream):
        graph.capture_begin()
        for _ in range(length):
            launch()
        graph.capture_end()
    trains = max(5, math.ceil(budget_ms * 1000 / _time_us(graph.replay)))
    samples = [_time_us(graph.replay) / length for _ in range(trains + trains // 4)]
    return statistics.median(samples[trains // 4 :])


def best_us(launches: Sequence[Launch], budget_ms: float) -> float:
    """The time of the one that is fastest in a short trial. Infinite where there is none."""
    if not launches:
        return math.inf
    once = [min(_time_us(launch), _time_us(launch)) for launch in launches]
    hopeful = [it for it, us in zip(launches, once, strict=True) if us < 2 * min(once) + HOST_US]
    return median_us(min(hopeful, key=lambda launch: median_us(launch, 0)), budget_ms)
