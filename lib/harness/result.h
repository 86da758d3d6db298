#pragma once

#include <algorithm>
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

// What an "ok" rests on.
enum class Evidence { compared, none, dry_run, after_skip, ranked };
inline const Names<Evidence> kEvidenceNames{{"compared", Evidence::compared},
                                            {"not_compared", Evidence::none},
                                            {"dry_run", Evidence::dry_run},
                                            {"after_skip", Evidence::after_skip},
                                            {"ranked", Evidence::ranked}};

// A device's limits for a layer's kind of arithmetic.
struct Roof {
  double gflops = 0;
  double gbytes_per_second = 0;
};

struct Score {
  int64_t index = 0;
  double score = 0;
  std::string label;
};

// All that reports say of a layer. It holds no tensor.
struct LayerResult {
  std::string name, op, source, tensor;
  std::string stem;                // of its files
  std::vector<std::string> fused;  // under --fuse: the layers that this step covers
  int64_t counted_layers = 1;      // in a summary, which leaves out those that a filter does
  std::optional<Error> error;
  std::vector<Error> further_errors;  // a config's other mistakes

  std::vector<TensorInfo> inputs;
  std::optional<TensorInfo> output;
  double operations = 0;
  double bytes = 0;
  std::vector<std::string> random_tensors;
  bool is_dry_run = false;
  bool follows_skip = false;  // its input descends from the random data for a skipped operator

  std::string kernel, tuning, reason;
  std::string dumped_kernel, edited_kernel;  // the first file of each
  double compile_ms = 0;
  double transfer_ms = 0;
  Timing timing;
  std::optional<Roof> roof;
  std::optional<double> roofline_share;
  std::optional<double> baseline_us;
  bool is_slower = false;

  std::string output_file;
  std::vector<Score> top;
  bool has_golden = false;
  std::vector<Comparison> comparisons;
  std::string heat_map_png;                  // a small one, for the page
  std::vector<std::string> updated_goldens;  // a line for each, saying what changed
  std::vector<std::string> notes;

  [[nodiscard]] Status status() const {
    if (error) return Status::error;
    for (const Comparison& comparison : comparisons) {
      if (!comparison.passed()) return Status::mismatch;
    }
    return is_slower ? Status::slower : Status::ok;
  }
  [[nodiscard]] bool was_judged() const {
    return std::ranges::any_of(comparisons, [](const Comparison& each) { return !each.pairing; });
  }
  [[nodiscard]] Evidence evidence() const {
    if (is_dry_run) return Evidence::dry_run;
    if (follows_skip) return Evidence::after_skip;
    if (comparisons.empty()) return Evidence::none;
    return was_judged() ? Evidence::compared : Evidence::ranked;
  }
  [[nodiscard]] double gflops() const {
    return timing.median > 0 ? operations / timing.median / 1e3 : 0;
  }
  [[nodiscard]] double gbytes_per_second() const {
    return timing.median > 0 ? bytes / timing.median / 1e3 : 0;
  }
};

// The layers of two models whose tensors have no counterpart.
struct Unpaired {
  std::vector<std::string> own, other;
};

// All that reports say of a network, as it runs fused.
struct NetworkResult {
  std::string name, source;
  Status status = Status::ok;               // the worst of its layers', or its own
  Evidence evidence = Evidence::none;       // of the fused schedule's rows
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
