#pragma once

// .tflite and .onnx files, as the layers of a config.

#include <optional>
#include <string>
#include <vector>

#include "config/config_batch.h"
#include "config/open_input.h"

namespace convrun {

struct ModelOptions {
  std::vector<std::string> inputs;        // "[NAME=]FILE"
  std::vector<std::string> input_shapes;  // "[NAME=]1x3x224x224"
  std::vector<std::string> until;         // names of layers or tensors
  // For images, as in a config.
  std::vector<float> mean, deviation;
  bool bgr = false;

  bool skip_unsupported = false;
  Path stand_ins;                   // a folder whose goldens stand in for skipped operators
  std::vector<Tensor> real_inputs;  // in place of the files, and quantized where an input is
  // One of the inputs' files. Only its shape is taken, and the input stays open. A model that needs
  // its values is then refused.
  Path open_file;
  // For looking at a model: one without layers is no error, and open sizes are this one.
  bool only_lists = false;
  int64_t open_size = 0;
  std::optional<Rounding> rounding;  // default: the format's own

  [[nodiscard]] bool has_image_flags() const { return !mean.empty() || !deviation.empty() || bgr; }
};

// By its extension.
bool is_model_file(const Path& path);

// As add_config(). Returns what the user should know: what became of an image, what was skipped.
std::vector<std::string> add_model(Batch& batch, const Path& path, const ModelOptions& options,
                                   const ConfigChanges& changes, OpenInput* open = nullptr);

struct ImportSummary {
  int64_t layers = 0;
  bool has_goldens = false;
  bool has_multipliers = false;
  std::vector<std::string> notes;
};

// Writes network.json, layers/*.json, tensors/*.npy and multipliers.csv into the folder.
ImportSummary import_model(const Path& path, const ModelOptions& options, const Path& folder);

}  // namespace convrun
