"""The frameworks that define convrun's rounding conventions, and how to run a layer in each."""

import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .layer import Array, Layer
from .onnx_model import INPUT_NAME, onnx_model
from .tflite_model import tflite_model


class FrameworkError(Exception):
    """The framework did not run a layer with the kernels that its convention stands for."""


class Framework(Protocol):
    description: str

    def run(self, layer: Layer) -> Array: ...


class ModelFramework(Framework, Protocol):
    def run_model(self, model: bytes, values: Array) -> Array: ...


class LiteRt:
    def __init__(self, *, use_xnnpack: bool) -> None:
        self.use_xnnpack = use_xnnpack
        kernels = "default XNNPACK delegate" if use_xnnpack else "reference kernels"
        self.description = f"LiteRT {version('ai-edge-litert')}, {kernels}"

    def run(self, layer: Layer) -> Array:
        return self.run_model(tflite_model(layer), layer.input.values, layer)

    def run_model(self, model: bytes, values: Array, layer: Layer | None = None) -> Array:
        resolver = OpResolverType.AUTO if self.use_xnnpack else OpResolverType.BUILTIN_REF
        interpreter = Interpreter(
            model_content=model, num_threads=1, experimental_op_resolver_type=resolver
        )
        interpreter.allocate_tensors()
        # A convolution that the delegate declines silently falls back to other arithmetic.
        delegated = any(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details())
        if self.use_xnnpack and layer and layer.weights is not None and not delegated:
            raise FrameworkError(f"XNNPACK declined a {layer.op} with {layer.geometry}")
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], values)
        interpreter.invoke()
        return np.asarray(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))


class OnnxRuntime:
    description = f"ONNX Runtime {onnxruntime.__version__}"

    def run_model(self, model: bytes, values: Array) -> Array:
        options = onnxruntime.SessionOptions()
        # Otherwise it rounds the input of a MatMul with quantized weights to 8 bits.
        options.add_session_config_entry("session.qdq_matmulnbits_accuracy_level", "1")
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        return np.asarray(session.run(None, {INPUT_NAME: values})[0])

    def run(self, layer: Layer) -> Array:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        # Otherwise int8 inputs become uint8, whose products with int8 saturate on AVX2.
        options.add_session_config_entry("session.qdqisint8allowed", "1")
        with tempfile.TemporaryDirectory() as folder:
            options.optimized_model_filepath = str(Path(folder) / "optimized.onnx")
            session = onnxruntime.InferenceSession(
                onnx_model(layer), options, providers=["CPUExecutionProvider"]
            )
            nodes = onnx.load(options.optimized_model_filepath).graph.node
        if any(node.op_type in ("Conv", "FusedConv", "Gemm") for node in nodes):
            raise FrameworkError(f"ONNX Runtime left a {layer.op} in floats")
        return np.asarray(session.run(None, {INPUT_NAME: layer.input.values})[0])


class TensorFlowLite:
    """Runs in another Python, since TensorFlow 2.19 needs older packages than the others do."""

    def __init__(self, python: Path) -> None:
        self.worker = subprocess.Popen(
            [python, Path(__file__).with_name("tensorflow_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.description = f"TensorFlow Lite {self.reply()}, reference kernels"

    def reply(self) -> str:
        assert self.worker.stdout is not None
        if not (line := self.worker.stdout.readline()):
            raise FrameworkError("the TensorFlow process stopped")
        return str(line).strip()

    def run(self, layer: Layer) -> Array:
        return self.run_model(tflite_model(layer), layer.input.values)

    def run_model(self, model: bytes, values: Array) -> Array:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.tflite").write_bytes(model)
            np.save(folder / "input.npy", values)
            print(folder, file=self.worker.stdin, flush=True)
            return np.asarray(np.load(self.reply()))


class Convrun:
    def __init__(self, program: Path, device: str, convention: str) -> None:
        self.command = [str(program), "run", "--device", device]
        # Without the flag, it follows ONNX Runtime's default options.
        if convention != "onnx":
            self.command += ["--rounding", convention]
        self.suffix = ".onnx" if convention == "onnx" else ".tflite"

    def run_model(self, model: bytes, values: Array) -> Array:
        with tempfile.TemporaryDirectory() as name:
            file, x, y = (Path(name, it) for it in (f"model{self.suffix}", "x.npy", "y.npy"))
            file.write_bytes(model)
            np.save(x, values)
            command = [*self.command, str(file), "--input", str(x), "-o", str(y)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            return np.asarray(np.load(y))


def available_frameworks(tensorflow_python: Path | None) -> dict[str, ModelFramework]:
    """The frameworks, by the name of their convention."""
    frameworks: dict[str, ModelFramework] = {
        "litert": LiteRt(use_xnnpack=False),
        "xnnpack": LiteRt(use_xnnpack=True),
        "onnx": OnnxRuntime(),
    }
    if tensorflow_python is not None:
        frameworks["tflite"] = TensorFlowLite(tensorflow_python)
    return frameworks
