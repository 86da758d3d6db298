#!/usr/bin/env python3
"""Dumps a model's tensors from LiteRT, TensorFlow or ONNX Runtime, for `convrun run --expect-dir`.

    dump_tensors.py model.tflite --input x.npy -o expected
    convrun run model.tflite --input x.npy --expect-dir expected --rounding litert

Flags that this script does not know, such as --mean, go to convrun, which prepares the inputs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def run_tflite(model: Path, inputs: Path, names: set[str], use_tensorflow: bool) -> Arrays:
    if use_tensorflow:
        from tensorflow.lite.python import interpreter as lite
    else:
        from ai_edge_litert import interpreter as lite

    interpreter = lite.Interpreter(
        model_path=str(model),
        experimental_op_resolver_type=lite.OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    feeds = {
        entry["index"]: np.load(inputs / f"input{place}.npy").astype(entry["dtype"])
        for place, entry in enumerate(interpreter.get_input_details())
    }
    for index, array in feeds.items():
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in feeds.items():
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    entries = interpreter.get_tensor_details()
    indices = {entry["name"] or f"tensor {entry['index']}": entry["index"] for entry in entries}
    return {name: interpreter.get_tensor(indices[name]) for name in names}


def run_onnx(model: Path, inputs: Path, names: set[str]) -> Arrays:
    import onnx
    import onnxruntime

    proto = onnx.load(model)
    graph = proto.graph
    constants = {tensor.name for tensor in graph.initializer}
    fed = [entry.name for entry in graph.input if entry.name not in constants]
    feeds = {name: np.load(inputs / f"input{place}.npy") for place, name in enumerate(fed)}
    wanted = sorted(names - set(feeds))
    outputs = {entry.name for entry in graph.output}
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in wanted if name not in outputs)

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    if any(node.op_type == "DequantizeLinear" for node in graph.node):
        # Without VNNI, sums of uint8 inputs times int8 weights saturate unless this is set. It
        # makes the weights uint8, which int8 inputs do not go with.
        zero_points = {node.input[2] for node in graph.node if node.op_type == "QuantizeLinear"}
        types = {tensor.data_type for tensor in graph.initializer if tensor.name in zero_points}
        if onnx.TensorProto.INT8 in types:
            options.add_session_config_entry("session.qdqisint8allowed", "1")
        else:
            options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    return feeds | dict(zip(wanted, session.run(wanted, feeds), strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path, help="a .tflite or .onnx file")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder to write")
    parser.add_argument("--input", action="append", required=True, help="[NAME=]FILE")
    parser.add_argument("--tensorflow", action="store_true", help="use it in place of LiteRT")
    parser.add_argument("--convrun", default="convrun", help="the program, if not in PATH")
    arguments, flags = parser.parse_known_args()
    flags += [str(arguments.model), *(f"--input={text}" for text in arguments.input)]

    def convrun(*command: str) -> bytes:
        return subprocess.check_output([arguments.convrun, *command, *flags])

    with tempfile.TemporaryDirectory() as folder:
        try:
            convrun("import", "-o", folder)
            report = json.loads(convrun("run", "--dry-run", "--json", "--device", "reference"))
        except (OSError, subprocess.CalledProcessError) as failure:
            print(f"convrun failed: {failure}", file=sys.stderr)
            return 2
        layers = {layer["name"]: layer["tensor"] for layer in report["layers"] if "tensor" in layer}
        inputs, names = Path(folder) / "tensors", set(layers.values())
        if arguments.model.suffix.lower() == ".onnx":
            arrays = run_onnx(arguments.model, inputs, names)
        else:
            arrays = run_tflite(arguments.model, inputs, names, arguments.tensorflow)

    arguments.output.mkdir(parents=True, exist_ok=True)
    for layer, tensor in layers.items():
        np.save(arguments.output / f"{layer}.npy", arrays[tensor])
    print(f"wrote {len(layers)} tensors to {arguments.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
