"""Runs models in TensorFlow Lite's reference kernels, for a caller in another Python.

Prints TensorFlow's version. Then, for each folder named on standard input, runs its model.tflite
on its input.npy and prints the path of the output.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf


def main() -> None:
    print(tf.__version__, flush=True)
    for line in sys.stdin:
        folder = Path(line.rstrip("\n"))
        interpreter = tf.lite.Interpreter(
            model_content=(folder / "model.tflite").read_bytes(),
            experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
        )
        interpreter.allocate_tensors()
        (model_input,) = interpreter.get_input_details()
        (model_output,) = interpreter.get_output_details()
        interpreter.set_tensor(model_input["index"], np.load(folder / "input.npy"))
        interpreter.invoke()
        np.save(folder / "output.npy", interpreter.get_tensor(model_output["index"]))
        print(folder / "output.npy", flush=True)


if __name__ == "__main__":
    main()
