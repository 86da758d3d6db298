#!/usr/bin/env python3
"""Makes samples/: a photograph, ResNet-18's first layer, and ONNX Runtime's answer for them."""

import argparse
import json
from pathlib import Path

import numpy as np
import onnxruntime
import skimage.data
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from safetensors.numpy import load_file

REPOSITORY = Path(__file__).resolve().parent.parent
CONFIG = REPOSITORY / "configs" / "resnet18_stem.json"
MODEL = "timm/resnet18.a1_in1k"
BATCH_NORM_EPSILON = 1e-5
PHOTOGRAPH_SIDE = 224


def square_photograph() -> Image.Image:
    pixels = skimage.data.chelsea()
    height, width, _ = pixels.shape
    left = (width - height) // 2
    square = Image.fromarray(pixels[:, left : left + height])
    return square.resize((PHOTOGRAPH_SIDE, PHOTOGRAPH_SIDE), Image.Resampling.LANCZOS)


def folded_stem() -> tuple[NDArray[np.float16], NDArray[np.float32]]:
    """The first convolution's ohwi weights and bias, with its batch norm folded in."""
    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    variance = tensors["bn1.running_var"].astype(np.float64)
    gain = tensors["bn1.weight"] / np.sqrt(variance + BATCH_NORM_EPSILON)
    weights = tensors["conv1.weight"].transpose(0, 2, 3, 1) * gain[:, None, None, None]
    bias = tensors["bn1.bias"] - tensors["bn1.running_mean"] * gain
    return np.ascontiguousarray(weights, np.float16), bias.astype(np.float32)


def run_stem(
    photograph: Image.Image, weights: NDArray[np.float16], bias: NDArray[np.float32]
) -> NDArray[np.float16]:
    """Runs the sample's config in ONNX Runtime: float16 storage around float32 arithmetic."""
    config = json.loads(CONFIG.read_text())
    mean, std = (np.array(config["input"][key], np.float32) for key in ("mean", "std"))
    image = ((np.asarray(photograph, np.float32) - mean) / std).astype(np.float16)

    strides, pads = [config["strides"]] * 2, [config["pads"]] * 4
    graph = helper.make_graph(
        [
            helper.make_node(
                "Conv", ["image", "weights", "bias"], ["sums"], strides=strides, pads=pads
            ),
            helper.make_node("Relu", ["sums"], ["features"]),
        ],
        "stem",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, None)],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, None)],
        [
            numpy_helper.from_array(weights.transpose(0, 3, 1, 2).astype(np.float32), "weights"),
            numpy_helper.from_array(bias, "bias"),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    (features,) = session.run(None, {"image": image.transpose(2, 0, 1)[None].astype(np.float32)})
    return np.ascontiguousarray(features.transpose(0, 2, 3, 1), np.float16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output-dir", type=Path, default=REPOSITORY / "samples")
    folder: Path = parser.parse_args().output_dir

    photograph = square_photograph()
    weights, bias = folded_stem()
    golden = run_stem(photograph, weights, bias)

    folder.mkdir(parents=True, exist_ok=True)
    photograph.save(folder / "cat.png", optimize=True)
    np.save(folder / "resnet18_stem.weights.npy", weights)
    np.save(folder / "resnet18_stem.bias.npy", bias)
    np.save(folder / "resnet18_stem.golden.npy", golden)
    print(f"wrote {folder} with ONNX Runtime {onnxruntime.__version__}")


if __name__ == "__main__":
    main()
