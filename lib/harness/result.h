#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/comparison.h"
#include "core/error.h"
#include "core/tensor_info.h"

namespace convrun {

// Microseconds for one input.
struct Timing {
  int64_t runs = 0;
  double median = 0;
  double min = 0;
  double max = 0;
};

enum class Status { ok, mismatch, slower, error };
inline const Names<Status> kStatusNames{{"ok", Status::ok},
                                        {"mismatch", Status::mismatch},
                                        {"slower", Status::slower},
                                        {"error", Status::error}};

// All that reports say of a layer. It holds no tensor.
struct LayerResult {
  std::string name, op, source, tensor;
  std::vector<std::string> fused;  // under --fuse: the layers that this step covers
  int64_t counted_layers = 1;      // in a summary, which leaves out those that a filter does
  std::optional<Error> error;

  std::vector<TensorInfo> inputs;
  std::optional<TensorInfo> output;
  double operations = 0;
  double bytes = 0;
  std::vector<std::string> random_tensors;

  std::string kernel, tuning, reason;
  double compile_ms = 0;
  double transfer_ms = 0;
  Timing timing;
  std::optional<double> roofline_share;
  std::optional<double> baseline_us;
  bool is_slower = false;

  std::string output_file;
  bool has_golden = false;
  std::vector<Comparison> comparisons;
  std::vector<std::string> updated_goldens;  // a line for each, saying what changed
  std::vector<std::string> notes;

  [[nodiscard]] Status status() const {
    if (error) return Status::error;
    for (const Comparison& comparison : comparisons) {
      if (!comparison.passed()) return Status::mismatch;
    }
    return is_slower ? Status::slower : Status::ok;
  }
  [[nodiscard]] double gflops() const {
    return timing.median > 0 ? operations / timing.median / 1e3 : 0;
  }
  [[nodiscard]] double gbytes_per_second() const {
    return timing.median > 0 ? bytes / timing.median / 1e3 : 0;
  }
};

// All that reports say of a network, as it runs fused.
struct NetworkResult {
  std::string name, source;
  Status status = Status::ok;               // the worst of its layers', or its own
  std::optional<Error> error;               // one that is no layer's
  std::optional<TensorInfo> input, output;  // its first layer's and its last's, if all have loaded
  int64_t layers = 0;
  int64_t launches = 0;
  int64_t device_bytes = 0;
  Timing timing;  // of whole passes
  std::optional<double> baseline_us;
  bool is_slower = false;
  std::vector<std::string> notes;
};

}  // namespace convrun
