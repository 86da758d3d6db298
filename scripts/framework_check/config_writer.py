"""Writes a case as a convrun config, with the framework's answer as its golden."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .cases import Case
from .layer import CLAMP_BOUNDS, Activation, Array, Encoding, Geometry, Tensor

Json = dict[str, Any]

DATA_FOLDER = "data"
MOST_INLINE_VALUES = 256
CHANNELS_FIRST_LAYOUTS = {1: "ncw", 2: "nchw", 3: "ncdhw"}


def encoding_keys(encoding: Encoding) -> Json:
    keys: Json = {"dtype": encoding.dtype}
    if encoding.scales:
        keys["scale"] = encoding.scale if len(encoding.scales) == 1 else encoding.scales
        keys["zero_point"] = encoding.zero_point
    return keys


def geometry_keys(geometry: Geometry, op: str, channels_first: bool) -> Json:
    keys: Json = {
        "layout": CHANNELS_FIRST_LAYOUTS[len(geometry.strides)] if channels_first else "nhwc",
        "strides": geometry.strides,
        "dilations": geometry.dilations,
        "pads": geometry.pads,
    }
    if geometry.groups > 1 and op != "depthwise_conv2d":
        keys["groups"] = geometry.groups
    if geometry.kernel:
        keys["kernel"] = geometry.kernel
    if geometry.output_padding:
        keys["output_padding"] = geometry.output_padding
    return keys


class ConfigWriter:
    def __init__(self, folder: Path, case: Case) -> None:
        self.folder = folder
        self.case = case

    def save(self, role: str, values: Array) -> str:
        relative_path = f"{DATA_FOLDER}/{self.case.name}.{role}.npy"
        (self.folder / DATA_FOLDER).mkdir(parents=True, exist_ok=True)
        np.save(self.folder / relative_path, np.ascontiguousarray(values))
        return relative_path

    def tensor(self, role: str, tensor: Tensor) -> Json:
        keys = encoding_keys(tensor.encoding)
        if tensor.values.size > MOST_INLINE_VALUES or tensor.values.dtype.kind == "f":
            return keys | {"file": self.save(role, tensor.values)}
        return keys | {"shape": tensor.values.shape, "values": tensor.values.ravel().tolist()}

    def activation(self, activation: Activation) -> Json:
        keys: Json = {"type": activation.name}
        if activation.name == "clip":
            keys["min"], keys["max"] = CLAMP_BOUNDS["clip"]
        if activation.alpha is not None:
            keys["alpha"] = activation.alpha
        if activation.slope is not None:
            keys["slope"] = self.tensor("slope", activation.slope)
        return keys

    def config(self) -> Json:
        case, layer = self.case, self.case.layer
        keys: Json = {"comment": case.comment, "op": layer.op, "rounding": case.kind.convention}
        if layer.geometry is not None:
            keys |= geometry_keys(layer.geometry, layer.op, layer.channels_first)
        keys["input"] = self.tensor("input", layer.input)
        if layer.partner is not None:
            keys["inputs"] = [keys.pop("input"), self.tensor("partner", layer.partner)]
        if layer.weights is not None:
            keys["weights"] = self.tensor("weights", layer.weights)
        if layer.bias is not None:
            keys["bias"] = self.tensor("bias", Tensor(layer.bias, Encoding("int32")))
        if layer.activation is not None:
            keys["activation"] = self.activation(layer.activation)
        keys["output"] = encoding_keys(layer.output)
        keys["expect"] = {"file": self.save("expect", case.answer), "atol": 0}
        return keys


def write_config(folder: Path, case: Case) -> None:
    config = ConfigWriter(folder, case).config()
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in config.items())
    (folder / f"{case.name}.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
