"""torchvision's networks, as ONNX files and in PyTorch's fastest forms."""

import copy
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torchvision
from numpy.typing import NDArray
from torch import Tensor
from torch.fx.experimental.optimization import fuse
from torch.nn import Module

from .cuda_timing import median_us
from .onnx_networks import write_8bit

SIDE = 224


def build(name: str, batch: int) -> tuple[Module, Tensor]:
    """A float32 network with BatchNorm folded, and an input. The same in every process."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name)
    # Untrained statistics would let the values fade or overflow, and zeros run faster.
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
        # The exporter makes equal biases one, and ONNX Runtime then runs their layers in floats.
        if isinstance(module, torch.nn.Conv2d) and module.bias is not None:
            torch.nn.init.normal_(module.bias, std=0.01)
    with torch.no_grad():
        model.train()(torch.randn(4, 3, SIDE, SIDE))
    return fuse(model.eval()), torch.randn(batch, 3, SIDE, SIDE).half().float()


def export(model: Module, images: Tensor, dtype: torch.dtype, path: Path) -> None:
    """Traced on the GPU, since a CPU takes minutes over float16."""
    converted = copy.deepcopy(model).to("cuda", dtype)
    inputs = (images.to("cuda", dtype),)
    torch.onnx.export(converted, inputs, path, input_names=["x"], opset_version=17, dynamo=False)


def quantize(path: Path, images: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rewrites a float32 file as QDQ, and gives ONNX Runtime's output of it."""
    write_8bit(path, path, images)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return np.asarray(session.run(None, {"x": images})[0])


def _with_fused_calls(model: Module, images: Tensor) -> Module:
    """cuDNN's convolution with its add and ReLU."""
    return torch.jit.optimize_for_inference(torch.jit.trace(model, images))


def _compiled(model: Module, _images: Tensor) -> Module:
    torch.compiler.reset()
    return torch.compile(model, options={"freezing": True}, dynamic=False)


FORMS: dict[str, Callable[[Module, Tensor], Module]] = {
    "eager": lambda model, _images: model,
    "fused": _with_fused_calls,
    "compiled": _compiled,
}


def time_form(
    form: str, model: Module, images: Tensor, dtype: torch.dtype, budget_ms: float
) -> tuple[float, Tensor]:
    """Channels last, from a CUDA graph. Gives the microseconds of a pass, and its output."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    layout = torch.channels_last
    converted = copy.deepcopy(model).to("cuda", dtype).to(memory_format=layout)
    data = images.to("cuda", dtype).contiguous(memory_format=layout)
    with torch.no_grad():
        runnable = FORMS[form](converted, data)
        for _ in range(3):  # TorchScript optimises in its first runs
            output = runnable(data)
        return median_us(lambda: runnable(data), budget_ms), output.double().cpu()
