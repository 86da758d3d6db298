#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ops/layer.h"

namespace convrun {

// How a tensor becomes a picture. `mean` and `deviation` have one value, or one for each channel.
struct PictureOptions {
  std::vector<float> mean;
  std::vector<float> deviation;
  bool normalize = false;
};

// What the user said of a comparison's tolerances.
struct GivenTolerance {
  std::optional<double> atol;
  std::optional<double> rtol;

  [[nodiscard]] bool any() const { return atol || rtol; }
};

// A layer with its data and files, ready to run. Empty paths are files that were not asked for.
struct LoadedLayer {
  Layer layer;
  // One for each input. Null ones stand for the entry's producers, in order. Random data is made
  // only when it is asked for, so a layer that is too large is refused without it.
  std::vector<std::function<Tensor()>> operands;
  // For each operand, whether it is part of the network, as weights are, and none of its inputs.
  std::vector<bool> constants;
  std::filesystem::path output_file;
  PictureOptions picture;
  GivenTolerance tolerance;  // of the entry's golden

  std::vector<std::string> random_tensors;  // their keys
  std::vector<std::string> notes;

  // Of a layer without producers.
  [[nodiscard]] std::vector<Tensor> inputs() const {
    std::vector<Tensor> tensors;
    tensors.reserve(operands.size());
    for (const auto& operand : operands) tensors.push_back(operand());
    return tensors;
  }
};

// The files that a layer names for reading. They are known before any layer runs.
struct NamedFiles {
  std::vector<std::filesystem::path> sources;  // read already: its config, or a model's files
  std::vector<std::filesystem::path> tensors;  // read when its turn comes
  std::filesystem::path golden;
};

// What -o and --expect name for a layer, in place of its config's own files.
struct GivenFiles {
  std::vector<std::filesystem::path> outputs, goldens;
};

// A layer's place in the batch. Its tensors are read only when its turn comes, so memory does not
// grow with the number of layers, and a bad layer fails alone.
struct Entry {
  std::string name;
  std::string op;
  std::string source;                  // the file that describes it
  std::string tensor;                  // a model's own name for the output, if any
  std::string alias;                   // and its signature's
  std::vector<size_t> producers;       // earlier entries
  bool is_result = false;              // its file's first output
  bool is_output = false;              // of a model
  std::optional<size_t> output_place;  // among those that the model lists
  bool follows_skip = false;  // an input descends from the random data for a skipped operator
  // It stands for a file that could not be read, so no filter may pass it by.
  bool hides_layers = false;
  // A model's layer that has no `tensor` needs no golden in --expect-dir.
  bool in_model = false;
  // Axis i in files is axis file_order[i] of the output: a model's own layout. Empty for the same.
  std::vector<size_t> file_order;
  NamedFiles files;
  GivenFiles given;
  // Takes the outputs of the producers.
  std::function<LoadedLayer(const std::vector<TensorInfo>&)> load;
  // Of a config's layer that could not be loaded: all the mistakes that can be told without its
  // inputs. It may be null.
  std::function<std::vector<Error>(const std::vector<TensorInfo>&)> mistakes;
};

// In the order of execution.
using Batch = std::vector<Entry>;

}  // namespace convrun
