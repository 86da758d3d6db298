"""cuDNN's times: the convolution alone, in its best form.

Several processes prepare layers side by side, and take turns on the GPU.
"""

import math
import multiprocessing
from contextlib import AbstractContextManager

import torch

from . import cudnn_int8
from .cuda_timing import best_us, median_us
from .suites import Layer

INT8_PROCESSES = 6

Times = dict[str, float]  # microseconds, by layer
GpuLock = AbstractContextManager[object]


def _random(shape: list[int], dtype: torch.dtype, layout: torch.memory_format) -> torch.Tensor:
    return (torch.rand(shape, device="cuda", dtype=dtype) * 2 - 1).contiguous(memory_format=layout)


def _float_us(layer: Layer, dtype_name: str, budget_ms: float) -> float:
    """Through PyTorch: autotuned over all engines, TF32 off, in the faster of its layouts."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.benchmark_limit = 0
    torch.backends.cudnn.allow_tf32 = False
    dtype = getattr(torch, dtype_name)
    rank = len(layer.size)
    channels = (layer.inputs, layer.outputs) if layer.transposed else (layer.outputs, layer.inputs)

    def in_layout(layout: torch.memory_format) -> float:
        x = _random([layer.batch, layer.inputs, *layer.size], dtype, layout)
        w = _random([channels[0], channels[1] // layer.groups, *layer.kernel], dtype, layout)
        geometry = (layer.strides, layer.pads, layer.dilations, layer.transposed, [0] * rank)
        return median_us(lambda: torch.convolution(x, w, None, *geometry, layer.groups), budget_ms)

    channels_last = torch.channels_last if rank == 2 else torch.channels_last_3d
    first = in_layout(torch.contiguous_format)
    return first if layer.channels_first else min(first, in_layout(channels_last))


def _float_times(layers: list[Layer], dtype: str, budget_ms: float, gpu: GpuLock) -> Times:
    torch.cuda.init()
    with gpu:
        return {layer.name: _float_us(layer, dtype, budget_ms) for layer in layers}


def _int8_times(layers: list[Layer], dtype: str, budget_ms: float, gpu: GpuLock) -> Times:
    with gpu:
        plans = [cudnn_int8.graph_plans(layer) for layer in layers]
        torch.cuda.synchronize()
    built = [[launch for some in own for launch in some.build()] for own in plans]
    with gpu:
        legacy = cudnn_int8.Legacy()
        return {
            layer.name: best_us(launches + legacy.launches(layer), budget_ms)
            for layer, launches in zip(layers, built, strict=True)
        }


def _has_int8_kernels(layer: Layer) -> bool:
    """Depthwise layers have some, which take milliseconds."""
    return not (layer.transposed or layer.channels_first or 1 < layer.groups == layer.inputs)


def time_layers(
    layers: list[Layer], dtypes: list[str], budget_ms: float, runs: int
) -> dict[str, Times]:
    """By type. int8 is infinite where cuDNN has no kernel for it, and brings float16 along."""
    layers = [layer.at_least_2d() for layer in layers]
    floats = sorted({"float16" if dtype == "int8" else dtype for dtype in dtypes})
    jobs = [(_float_times, layers, dtype) for dtype in floats for _ in range(runs)]
    if "int8" in dtypes:
        served = [layer for layer in layers if _has_int8_kernels(layer)]
        jobs += [(_int8_times, served[i::INT8_PROCESSES], "int8") for i in range(INT8_PROCESSES)]

    best = {dtype: {layer.name: math.inf for layer in layers} for _, _, dtype in jobs}
    # Each job has a process of its own, since PyTorch remembers what the autotuner chose.
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(len(jobs), maxtasksperchild=1) as pool:
        gpu = manager.Lock()
        running = [
            (dtype, pool.apply_async(work, (own, dtype, budget_ms, gpu)))
            for work, own, dtype in jobs
        ]
        for dtype, job in running:
            for name, time in job.get().items():
                best[dtype][name] = min(best[dtype][name], time)
    return best


def version() -> str:
    number = torch.backends.cudnn.version()
    return f"cuDNN {number // 10000}.{number // 100 % 100}, PyTorch {torch.__version__}"
