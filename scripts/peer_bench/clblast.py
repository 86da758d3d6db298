"""CLBlast's Sconvgemm on any OpenCL device, through ctypes."""

import ctypes
import math
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np
from numpy.typing import NDArray

from peer_bench import timing
from peer_bench.suites import Layer

CL_DEVICE_TYPE_ALL = 0xFFFFFFFF
CL_DEVICE_NAME = 0x102B
CL_MEM_COPY_HOST_PTR = 1 << 5
CROSS_CORRELATION = 151
MOST_HANDLES = 64

Floats = NDArray[np.float32]


def _check(status: int, action: str) -> None:
    if status != 0:
        raise SystemExit(f"{action} failed with status {status}")


def _last_pixel(layer: Layer, image: Floats, weights: Floats) -> Floats:
    """Every channel of the last output pixel."""
    padded = np.pad(image[-1], [(0, 0), *((pad, pad) for pad in layer.pads)])
    axes = zip(layer.output_size, layer.strides, layer.dilations, layer.kernel, strict=True)
    rows, columns = (slice((o - 1) * s, (o - 1) * s + k * d, d) for o, s, d, k in axes)
    return np.tensordot(weights, padded[:, rows, columns], 3)


class Clblast:
    def __init__(self, library: str, device_name: str) -> None:
        self.name = "CLBlast"
        self.version = "Sconvgemm"
        self.dtypes = ["float32"]
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        self.convgemm = ctypes.CDLL(library).CLBlastSconvgemm
        device = self._device_named(device_name)
        self.context = self._create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self._create("clCreateCommandQueue", self.context, device, c_uint64(0))

    def _create(self, name: str, *arguments: object) -> c_void_p:
        function, status = self.cl[name], c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(status)))
        _check(status.value, name)
        return handle

    def _handles(self, name: str, *arguments: object) -> list[c_void_p]:
        handles, count = (c_void_p * MOST_HANDLES)(), c_uint()
        self.cl[name](*arguments, MOST_HANDLES, handles, byref(count))
        return [c_void_p(handle) for handle in handles[: count.value]]

    def _device_named(self, wanted: str) -> c_void_p:
        for platform in self._handles("clGetPlatformIDs"):
            for device in self._handles("clGetDeviceIDs", platform, c_uint64(CL_DEVICE_TYPE_ALL)):
                name = ctypes.create_string_buffer(1024)
                self.cl.clGetDeviceInfo(device, CL_DEVICE_NAME, c_size_t(len(name)), name, None)
                if name.value.decode().strip() == wanted:
                    return device
        raise SystemExit(f"no OpenCL device is named {wanted}")

    def _upload(self, array: Floats) -> c_void_p:
        flags, size = c_uint64(CL_MEM_COPY_HOST_PTR), c_size_t(array.nbytes)
        return self._create("clCreateBuffer", self.context, flags, size, array.ctypes)

    def _download(self, buffer: c_void_p, array: Floats) -> None:
        span = c_size_t(0), c_size_t(array.nbytes), array.ctypes
        _check(self.cl.clEnqueueReadBuffer(self.queue, buffer, 1, *span, 0, None, None), "a read")

    def time_us(self, layer: Layer, dtype: str, budget_ms: float) -> float:
        """One pixel is checked, since a call that computed something else would say nothing."""
        assert dtype in self.dtypes
        random = np.random.default_rng(1)
        image = random.standard_normal((layer.batch, layer.inputs, *layer.size), np.float32)
        weights = random.standard_normal((layer.outputs, layer.inputs, *layer.kernel), np.float32)
        output = np.zeros((layer.batch, layer.outputs, *layer.output_size), np.float32)
        buffers = [self._upload(array) for array in (image, weights, output)]
        window = *layer.kernel, *layer.pads, *layer.strides, *layer.dilations
        sizes = map(c_size_t, (layer.inputs, *layer.size, *window, layer.outputs, layer.batch))
        arguments = [*sizes, *(item for buffer in buffers for item in (buffer, c_size_t(0)))]

        def run(count: int) -> None:
            for _ in range(count):
                status = self.convgemm(CROSS_CORRELATION, *arguments, byref(self.queue), None)
                _check(status, "Sconvgemm")
            _check(self.cl.clFinish(self.queue), "clFinish")

        microseconds = timing.median_us(run, budget_ms)
        self._download(buffers[-1], output)
        for buffer in buffers:
            self.cl.clReleaseMemObject(buffer)
        error = np.abs(output[-1, :, -1, -1] - _last_pixel(layer, image, weights)).max()
        if not error < 1e-3 * math.sqrt(weights[0].size):
            raise SystemExit(f"{layer.name}: Sconvgemm's output is off by {error}")
        return microseconds
