"""What TensorFlow Lite's reference kernels and ONNX Runtime make of a model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from ai_edge_litert import interpreter as lite
from numpy.typing import NDArray

from .catalog import Model

Arrays = dict[str, NDArray[Any]]


def draw(model: Model, shape: Iterable[object], dtype: type[Any], place: int) -> NDArray[Any]:
    if place == 0 and model.shape:
        shape = model.shape
    sizes = [size if isinstance(size, int | np.integer) and size > 0 else 1 for size in shape]
    random = np.random.default_rng(place)
    if np.issubdtype(dtype, np.integer):
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, sizes, dtype)
    return random.uniform(model.lowest, 1, sizes).astype(dtype)


def run_tflite(model: Model, path: Path) -> tuple[Arrays, Arrays]:
    interpreter = lite.Interpreter(
        str(path), experimental_op_resolver_type=lite.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    inputs = {}
    for place, entry in enumerate(interpreter.get_input_details()):
        inputs[entry["name"]] = draw(model, entry["shape"], entry["dtype"], place)
        interpreter.set_tensor(entry["index"], inputs[entry["name"]])
    interpreter.invoke()
    outputs = interpreter.get_output_details()
    return inputs, {entry["name"]: interpreter.get_tensor(entry["index"]) for entry in outputs}


def run_onnx(model: Model, path: Path) -> tuple[Arrays, Arrays]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.qdqisint8allowed", "1")
    session = onnxruntime.InferenceSession(path, options)
    inputs = {
        entry.name: draw(model, entry.shape, np.float32, place)
        for place, entry in enumerate(session.get_inputs())
    }
    names = [entry.name for entry in session.get_outputs()]
    return inputs, dict(zip(names, session.run(names, inputs), strict=True))


def run_judge(model: Model, path: Path) -> tuple[Arrays, Arrays]:
    """Gives the inputs that it drew, and the outputs."""
    return (run_onnx if path.suffix == ".onnx" else run_tflite)(model, path)
