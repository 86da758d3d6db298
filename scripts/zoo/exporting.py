"""Builds a model in PyTorch, and writes it as ONNX."""

from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from onnxruntime import quantization
from torch import nn

from .catalog import Exported, Form


def espcn() -> nn.Module:
    layers = []
    for inputs, outputs, kernel in [(1, 64, 5), (64, 64, 3), (64, 32, 3)]:
        layers += [nn.Conv2d(inputs, outputs, kernel, padding="same"), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv2d(32, 9, 3, padding=1), nn.PixelShuffle(3))


def style_transfer() -> nn.Module:
    """Johnson's network, without its residual blocks."""
    layers = []
    channels = 3
    for outputs, kernel, stride in [
        (32, 9, 1),
        (64, 3, 2),
        (128, 3, 2),
        (128, 3, 1),
        (64, 3, 1),
        (32, 3, 1),
    ]:
        if outputs < channels:
            layers.append(nn.Upsample(scale_factor=2))
        layers += [nn.ReflectionPad2d(kernel // 2), nn.Conv2d(channels, outputs, kernel, stride)]
        layers += [nn.InstanceNorm2d(outputs, affine=True), nn.ReLU()]
        channels = outputs
    return nn.Sequential(*layers, nn.ReflectionPad2d(4), nn.Conv2d(channels, 3, 9))


def build(source: Exported, shape: tuple[int, ...]) -> nn.Module:
    name = source.architecture
    if source.library == "hub":
        return timm.create_model(f"hf_hub:{name}", pretrained=True).eval()
    if source.library == "own":
        return {"espcn": espcn, "style_transfer": style_transfer}[name]().eval()
    if source.library == "timm":
        network = timm.create_model(name)
    elif name in torchvision.models.list_models(torchvision.models.segmentation):
        network = torchvision.models.get_model(name, weights_backbone=None)
    else:
        network = torchvision.models.get_model(name)
    # With the statistics that they start with, untrained layers fade the signal to nothing.
    for module in network.modules():
        if hasattr(module, "running_var"):
            module.momentum = 1.0
    network.train()(torch.rand(2, *shape[1:]))
    return network.eval()


class Calibration:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.batches = iter([{"x": torch.rand(shape).numpy()} for _ in range(2)])

    def get_next(self) -> dict[str, Any] | None:
        return next(self.batches, None)


def quantize(path: Path, form: Form, shape: tuple[int, ...]) -> None:
    is_qdq = form == "qdq-int8"
    element = quantization.QuantType.QInt8 if is_qdq else quantization.QuantType.QUInt8
    quantization.quantize_static(
        path,
        path,
        Calibration(shape),
        quant_format=quantization.QuantFormat["QDQ" if is_qdq else "QOperator"],
        per_channel=is_qdq,
        activation_type=element,
        weight_type=element,
    )


def export(source: Exported, shape: tuple[int, ...], path: Path) -> None:
    torch.manual_seed(0)
    with torch.no_grad():
        network = build(source, shape)
        options = {"external_data": False} if source.form == "dynamo" else {"opset_version": 17}
        torch.onnx.export(
            network,
            (torch.rand(shape),),
            path,
            input_names=["x"],
            dynamo=source.form == "dynamo",
            verbose=False,
            **options,
        )
    if source.form in ("qdq-int8", "qlinear-uint8"):
        quantize(path, source.form, shape)
