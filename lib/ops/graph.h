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
struct Step {
  Layer layer;
  // One for each input. Empty tensors stand for the node's producers, in order.
  std::vector<Tensor> operands;
  std::filesystem::path output_file;
  PictureOptions picture;
  std::filesystem::path golden_file;
  GivenTolerance tolerance;

  std::vector<std::filesystem::path> files_read;
  std::vector<std::string> random_tensors;  // their keys
  std::vector<std::string> notes;
};

// A layer's place in the graph. Its tensors are read only when its turn comes, so memory does not
// grow with the number of layers, and a bad layer fails alone.
struct Node {
  std::string name;
  std::string op;
  std::string source;             // the file that describes it
  std::string tensor;             // a model's own name for the output, if any
  std::vector<size_t> producers;  // earlier nodes
  bool is_result = false;         // of its file: what -o writes and --expect checks
  // It stands for a file that could not be read, so no filter may pass it by.
  bool hides_layers = false;
  // A model's layer that has no `tensor` needs no golden in --expect-dir.
  bool in_model = false;
  // Axis i in files is axis file_order[i] of the output: a model's own layout. Empty for the same.
  std::vector<size_t> file_order;
  // Takes the outputs of the producers.
  std::function<Step(const std::vector<TensorInfo>&)> load;
};

// In the order of execution.
using Graph = std::vector<Node>;

}  // namespace convrun
