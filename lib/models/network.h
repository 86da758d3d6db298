#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/model_inputs.h"
#include "ops/op.h"

namespace convrun {

struct ModelLayer {
  std::string name;
  Op op;
  Request request;  // but for the inputs
  std::vector<Operand> inputs;
  std::string tensor = {};  // the model's name for the output, if it has one
  Order file_order = {};    // as in Entry
  bool is_output = false;
  std::optional<size_t> output_place = {};  // as in Entry
  std::string alias = {};

  // Validates it. `produced` holds the outputs of the earlier layers that it takes; without them it
  // goes by what its inputs state.
  [[nodiscard]] Layer make(const std::vector<TensorInfo>& produced = {}) const;
  [[nodiscard]] LoadedLayer load(const std::vector<TensorInfo>& produced) const;
  // Whether its config has "inputs", and not "input".
  [[nodiscard]] bool lists_inputs() const { return inputs.size() > 1 || op.name == "concat"; }
};

struct SkippedOperator {
  size_t index = 0;
  std::string description;
  std::vector<std::string> tensors, stems;  // of its outputs, and of their goldens
};

// An imported model.
struct Network {
  std::vector<ModelLayer> layers;
  std::optional<FedPicture> picture;  // if one feeds the first input
  std::optional<OpenOperand> open;
  std::vector<DeclaredInput> declared_inputs;
  std::vector<Operand> inputs;  // as they are fed
  std::vector<SkippedOperator> unsupported;
  std::vector<Path> files_read;
  std::vector<std::string> notes;
};

// Errors leave it to the caller to name the model.
Network read_model(const Path& path, const ModelOptions& options);
Network read_tflite(const Path& path, const ModelOptions& options);
Network read_onnx(const Path& path, const ModelOptions& options);

}  // namespace convrun
