"""Runs a layer in the Arm Compute Library's OpenCL kernels, through what scripts/acl/ builds."""

import ctypes as c
from pathlib import Path

import numpy as np

from .frameworks import FrameworkError
from .layer import CLAMP_BOUNDS, Activation, Array, Encoding, Layer, Tensor


class HostTensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("dtype", c.c_char_p),
        ("rank", c.c_int),
        ("shape", c.POINTER(c.c_int)),
        ("scale_count", c.c_int),
        ("scales", c.POINTER(c.c_float)),
        ("zero_point", c.c_int),
    )


class Settings(c.Structure):
    _fields_ = (
        ("op", c.c_char_p),
        ("activation", c.c_char_p),
        ("a", c.c_float),
        ("b", c.c_float),
        ("kernel", c.c_int * 2),
        ("strides", c.c_int * 2),
        ("dilations", c.c_int * 2),
        ("before", c.c_int * 2),
        ("after", c.c_int * 2),
    )


def host_tensor(tensor: Tensor) -> HostTensor:
    values, encoding = tensor.values, tensor.encoding
    return HostTensor(
        values.ctypes.data,
        encoding.dtype.encode(),
        values.ndim,
        (c.c_int * values.ndim)(*values.shape),
        len(encoding.scales),
        (c.c_float * len(encoding.scales))(*encoding.scales),
        encoding.zero_point,
    )


def parameters_of(activation: Activation) -> tuple[float, float]:
    if activation.name in CLAMP_BOUNDS:
        low, high = CLAMP_BOUNDS[activation.name]
        return (high, low) if np.isfinite(high) else (0, 0)
    return (1, 1) if activation.alpha is None else (activation.alpha, 0)


def set_window(layer: Layer, settings: Settings) -> tuple[int, ...]:
    """Returns the output's shape."""
    geometry, weights = layer.geometry, layer.weights
    assert geometry is not None
    batch, *sizes, channels = layer.input.values.shape
    kernel = geometry.kernel if weights is None else weights.values.shape[1:3]
    for axis, size in enumerate(sizes):
        stride = settings.strides[axis] = geometry.strides[axis]
        settings.kernel[axis], settings.dilations[axis] = kernel[axis], geometry.dilations[axis]
        span = (kernel[axis] - 1) * geometry.dilations[axis] + 1
        pads = max((size - 1) // stride * stride + span - size, 0) if geometry.pads == "same" else 0
        settings.before[axis], settings.after[axis] = pads // 2, pads - pads // 2
        sizes[axis] = (size + pads - span) // stride + 1
    return (batch, *sizes, channels if layer.bias is None else layer.bias.size)


class ArmComputeLibrary:
    description = "Arm Compute Library 24.11, OpenCL kernels"

    def __init__(self, layers: Path) -> None:
        self.run_layer = c.CDLL(str(layers.resolve())).run_layer
        self.run_layer.restype = c.c_bool

    def run(self, layer: Layer) -> Array:
        settings = Settings(layer.op.encode(), b"")
        if layer.activation is not None:
            settings.activation = layer.activation.name.encode()
            settings.a, settings.b = parameters_of(layer.activation)
        shape = layer.input.values.shape if layer.geometry is None else set_window(layer, settings)
        output = Tensor(np.zeros(shape, layer.output.dtype), layer.output)
        bias = None if layer.bias is None else Tensor(layer.bias, Encoding("int32"))
        given = [layer.input, layer.partner, layer.weights, bias, output]
        tensors = [host_tensor(tensor) for tensor in given if tensor is not None]
        if not self.run_layer(
            c.byref(settings), (HostTensor * len(tensors))(*tensors), len(tensors)
        ):
            raise FrameworkError(f"the Arm Compute Library refused a {layer.op}")
        return output.values
