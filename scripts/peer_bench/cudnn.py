"""cuDNN's times: the convolution alone, launched back to back from a CUDA graph."""

import ctypes
import math
import statistics
from collections.abc import Callable

import torch

from .suites import Layer

TRAIN_US = 2000
LONGEST_TRAIN = 200

# cuDNN's constants: (tensor format, data type, channel multiple) for NHWC and both NCHW_VECT_C.
INT8_FORMS = ((1, 3, 4), (1, 3, 16), (2, 5, 4), (2, 8, 32))
CROSS_CORRELATION, INT32, TENSOR_OP_MATH, NO_REORDER = 1, 4, 1, 1
INT8_ALGORITHMS = (0, 1)  # implicit GEMM, without and with precomputed indices


def _time_us(work: Callable[[], object]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000


def _median_us(launch: Callable[[], object], budget_ms: float) -> float:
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


def _random(shape: list[int], dtype: torch.dtype, layout: torch.memory_format) -> torch.Tensor:
    return (torch.rand(shape, device="cuda", dtype=dtype) * 2 - 1).contiguous(memory_format=layout)


def float_us(layer: Layer, dtype_name: str, budget_ms: float) -> float:
    """Through PyTorch: autotuned over all engines, TF32 off, in the faster of two layouts."""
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
        return _median_us(lambda: torch.convolution(x, w, None, *geometry, layer.groups), budget_ms)

    channels_last = torch.channels_last if rank == 2 else torch.channels_last_3d
    return min(in_layout(channels_last), in_layout(torch.contiguous_format))


class Int8:
    """int8 to int8 through cuDNN's legacy API, which has no zero points. Outputs are unchecked."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcudnn.so.9")
        self._handle = self._create("")
        self._workspace = torch.empty(1 << 31, dtype=torch.int8, device="cuda")

    def _create(self, kind: str) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        getattr(self._library, f"cudnnCreate{kind}")(ctypes.byref(made))
        return made

    def _launcher(
        self, layer: Layer, form: tuple[int, int, int], algorithm: int
    ) -> Callable[[], int]:
        """A function that launches the layer, and returns cuDNN's status."""
        library, (layout, dtype, multiple), rank = self._library, form, len(layer.size)

        def ints(values: list[int]) -> ctypes.Array[ctypes.c_int]:
            return (ctypes.c_int * len(values))(*values)

        inputs, outputs = (
            -(-count // multiple) * multiple for count in (layer.inputs, layer.outputs)
        )
        shapes = (
            [layer.batch, inputs, *layer.size],
            [outputs, inputs // layer.groups, *layer.kernel],
            [layer.batch, outputs, *layer.output_size],
        )
        tensors = [torch.randint(-127, 128, s, dtype=torch.int8, device="cuda") for s in shapes]
        x, w, y, conv = (
            self._create(f"{kind}Descriptor")
            for kind in ("Tensor", "Filter", "Tensor", "Convolution")
        )
        geometry = (ints(layer.pads), ints(layer.strides), ints(layer.dilations))
        refused = [
            library.cudnnSetTensorNdDescriptorEx(x, layout, dtype, rank + 2, ints(shapes[0])),
            library.cudnnSetFilterNdDescriptor(w, dtype, layout, rank + 2, ints(shapes[1])),
            library.cudnnSetTensorNdDescriptorEx(y, layout, dtype, rank + 2, ints(shapes[2])),
            library.cudnnSetConvolutionNdDescriptor(
                conv, rank, *geometry, CROSS_CORRELATION, INT32
            ),
            library.cudnnSetConvolutionGroupCount(conv, layer.groups),
            library.cudnnSetConvolutionMathType(conv, TENSOR_OP_MATH),
            multiple == 32 and library.cudnnSetConvolutionReorderType(conv, NO_REORDER),
            layer.groups > 1 and (inputs, outputs) != (layer.inputs, layer.outputs),
        ]

        def launch() -> int:
            if any(refused):
                return 1
            library.cudnnSetStream(
                self._handle, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
            )
            at_x, at_w, at_y, workspace = (
                ctypes.c_void_p(t.data_ptr()) for t in (*tensors, self._workspace)
            )
            alpha, beta = ctypes.byref(ctypes.c_float(1e-3)), ctypes.byref(ctypes.c_float(0))
            room = ctypes.c_size_t(self._workspace.numel())
            arguments = (alpha, x, at_x, w, at_w, conv, algorithm, workspace, room, beta, y, at_y)
            return int(library.cudnnConvolutionForward(self._handle, *arguments))

        return launch

    def time_us(self, layer: Layer, budget_ms: float) -> float | None:
        """The best over its layouts, with channels padded as each needs.

        None for 3-D and transposed layers, which it refuses, and for depthwise and dilated
        ones, which take it milliseconds.
        """
        is_slow = 1 < layer.groups == layer.inputs or max(layer.dilations) > 1
        if layer.transposed or len(layer.size) != 2 or is_slow:
            return None
        launchers = [
            self._launcher(layer, form, algorithm)
            for form in INT8_FORMS
            for algorithm in INT8_ALGORITHMS
        ]
        quick = [(_median_us(launch, 0), launch) for launch in launchers if launch() == 0]
        return _median_us(min(quick, key=lambda pair: pair[0])[1], budget_ms) if quick else None


def time_layers(
    layers: list[Layer], dtypes: list[str], budget_ms: float
) -> dict[str, dict[str, float]]:
    """Microseconds by type and layer. int8 leaves out the layers that cuDNN has no kernel for."""
    floats = {"float16" if dtype == "int8" else dtype for dtype in dtypes}
    times = {
        dtype: {layer.name: float_us(layer, dtype, budget_ms) for layer in layers}
        for dtype in sorted(floats)
    }
    if "int8" in dtypes:
        int8 = Int8()
        found = {layer.name: int8.time_us(layer, budget_ms) for layer in layers}
        times["int8"] = {name: time for name, time in found.items() if time is not None}
    return times


def version() -> str:
    number = torch.backends.cudnn.version()
    return f"cuDNN {number // 10000}.{number // 100 % 100}, PyTorch {torch.__version__}"
