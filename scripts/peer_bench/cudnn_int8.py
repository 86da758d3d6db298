"""The ways in which cuDNN computes a layer from int8 to int8, with channels padded as each needs.

They have no zero points, and their outputs are unchecked.
"""

import contextlib
import ctypes
from collections.abc import Callable, Iterator

import cudnn
import torch

from .cuda_timing import Launch
from .suites import Layer

# cuDNN's constants: (tensor format, data type, channel multiple) for NHWC and both NCHW_VECT_C.
INT8_FORMS = ((1, 3, 4), (1, 3, 16), (2, 5, 4), (2, 8, 32))
CROSS_CORRELATION, INT32, TENSOR_OP_MATH, NO_REORDER = 1, 4, 1, 1
INT8_ALGORITHMS = (0, 1)  # implicit GEMM, without and with precomputed indices

# Of the graph API's plans, as its heuristic orders them. Each scaled one is compiled first.
PLANS_TRIED = {False: 12, True: 2}
# The graph API refuses a graph or a plan with one of these.
REFUSALS = (cudnn.cudnnGraphNotSupportedError, RuntimeError, ValueError)


class Legacy:
    """cudnnConvolutionForward, which takes several layouts."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcudnn.so.9")
        self._handle = self._create("")
        self._workspace = torch.empty(1 << 30, dtype=torch.int8, device="cuda")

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

    def launches(self, layer: Layer) -> list[Launch]:
        """None for 3-D layers, which it refuses, or for dilated ones, which take milliseconds."""
        if len(layer.size) != 2 or max(layer.dilations) > 1:
            return []
        launchers = [
            self._launcher(layer, form, algorithm)
            for form in INT8_FORMS
            for algorithm in INT8_ALGORITHMS
        ]
        return [launch for launch in launchers if launch() == 0]


def _random_bytes(outer: int, channels: int, size: list[int]) -> torch.Tensor:
    """Channels last."""
    stored = torch.randint(-127, 128, [outer, *size, channels], dtype=torch.int8, device="cuda")
    return stored.movedim(-1, 1)


class GraphPlans:
    """The graph API's convolution, with or without a node that scales its sums."""

    def __init__(self, layer: Layer, scaled: bool, handle: int) -> None:
        inputs = 4 if layer.inputs <= 4 else -(-layer.inputs // 16) * 16
        outputs = -(-layer.outputs // 16) * 16
        types = cudnn.data_type
        self._scaled, self._handle = scaled, handle
        self._graph = cudnn.pygraph(
            io_data_type=types.INT8,
            intermediate_data_type=types.INT32,
            compute_data_type=types.INT32,
            handle=handle,
        )
        self._tensors: dict[object, torch.Tensor] = {}
        self._result = self._graph.conv_fprop(
            self._bind(_random_bytes(layer.batch, inputs, layer.size)),
            self._bind(_random_bytes(outputs, inputs, layer.kernel)),
            padding=layer.pads,
            stride=layer.strides,
            dilation=layer.dilations,
        )
        if scaled:
            scale = self._bind(torch.full([1] * (len(layer.size) + 2), 1e-3, device="cuda"))
            self._result = self._graph.mul(self._result, scale, compute_data_type=types.FLOAT)
        self._result.set_output(True).set_data_type(types.INT8)
        self._tensors[self._result] = _random_bytes(layer.batch, outputs, layer.output_size)

    def _bind(self, tensor: torch.Tensor) -> object:
        described = self._graph.tensor_like(tensor)
        self._tensors[described] = tensor
        return described

    def build(self) -> Iterator[Launch]:
        """It only uses the CPU, and takes seconds."""
        with contextlib.suppress(*REFUSALS):
            self._graph.validate()
            self._graph.build_operation_graph()
            self._graph.create_execution_plans([cudnn.heur_mode.A])
            self._graph.check_support()
            for index in range(self._graph.get_execution_plan_count())[: PLANS_TRIED[self._scaled]]:
                with contextlib.suppress(*REFUSALS):
                    self._graph.build_plan_at_index(index)
                    yield self._launcher(index)

    def _launcher(self, index: int) -> Launch:
        room = self._graph.get_workspace_size_plan_at_index(index) + 1
        workspace = torch.empty(room, dtype=torch.uint8, device="cuda")

        def launch() -> None:
            cudnn.set_stream(self._handle, torch.cuda.current_stream().cuda_stream)
            self._graph.execute_plan_at_index(self._tensors, workspace, index, handle=self._handle)

        return launch


def graph_plans(layer: Layer) -> list[GraphPlans]:
    handle = cudnn.create_handle()
    return [GraphPlans(layer, scaled, handle) for scaled in PLANS_TRIED if layer.groups == 1]
