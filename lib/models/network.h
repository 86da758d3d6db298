#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "models/model.h"
#include "models/operand.h"

namespace convrun {

struct ModelLayer {
  std::string name;
  Json keys;                    // its config, but for the inputs
  std::vector<Operand> inputs;  // each of a layer, or with a file in `files`, or random
  std::vector<std::string> files;
  std::string tensor;  // the model's name for the output, if it has one
  Order file_order;    // as in Entry
};

// An imported model.
struct Network {
  std::vector<ModelLayer> layers;
  HeldTensors tensors;           // by their paths from network.json
  std::optional<size_t> result;  // the layer of the first output, unless that was skipped
  std::vector<Path> files_read;
  std::vector<std::string> notes;

  // The config of one input of a layer, and of a layer with these inputs.
  [[nodiscard]] Json input_config(const ModelLayer& layer, size_t input) const;
  [[nodiscard]] static Json config_with(const ModelLayer& layer, const Json& inputs);
  // As network.json has it.
  [[nodiscard]] Json config(const ModelLayer& layer) const;

  // Reads and validates a layer, as if from its config.
  [[nodiscard]] LoadedLayer load(const ModelLayer& layer) const;
};

// Where `import` puts a tensor.
inline std::string tensor_path(const std::string& stem) { return "tensors/" + stem + ".npy"; }

// Errors leave it to the caller to name the model.
Network read_model(const Path& path, const ModelOptions& options);
Network read_tflite(const Path& path, const ModelOptions& options);
Network read_onnx(const Path& path, const ModelOptions& options);

}  // namespace convrun
