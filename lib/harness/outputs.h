#pragma once

// What becomes of a layer's output: files and comparisons.

#include <functional>
#include <string>
#include <vector>

#include "config/batch.h"
#include "harness/expectation.h"
#include "harness/heat_map_files.h"
#include "harness/result.h"
#include "harness/selection.h"
#include "io/file_claims.h"

namespace convrun {

// Sees a layer's output as it is stored, after its files are written.
using Watcher = std::function<void(const Tensor&, const TensorInfo&, LayerResult&)>;

// The command line's part in it. Empty paths were not given.
struct OutputOptions {
  Path output_dir;
  bool raw = false;
  Path expect_dir;
  GivenTolerance tolerance;
  bool check = false;
  bool update_golden = false;
  Path diff_image;
  bool keeps_thumbnails = false;                    // of the heat maps, in the results
  bool input_replaced = false;                      // by --input
  std::map<size_t, std::vector<Watcher>> watchers;  // by place in the batch
};

// Knows what any of the entries reads, whether or not it is selected.
FileClaims files_read_by(const Batch& batch, const std::vector<std::string>& stems,
                         const OutputOptions& options);

// One layer's files.
struct Destinations {
  std::vector<Path> outputs;
  std::vector<Path> kept;  // outputs that exist and that a later layer reads: they must not change
  std::vector<Path> goldens;
  std::string stem;
  std::vector<size_t> order;  // as Entry::file_order
  std::string name;           // of its tensor, in formats that have one
  Path own_golden;            // the config's
  std::vector<Watcher> watchers = {};

  [[nodiscard]] bool takes_elements() const {
    return !outputs.empty() || !kept.empty() || !goldens.empty() || !watchers.empty();
  }
};

// What the reference makes of a layer, by its own convention or by another.
using Oracle = std::function<Expectation(std::optional<Rounding>)>;

class Outputs {
 public:
  // With `many_layers`, only a failed comparison gets a heat map.
  Outputs(OutputOptions options, FileClaims claims, bool many_layers);

  // Where the layers run on several items: what follows is of this one. See HeatMapFiles.
  void start_item(const std::string& item) { heat_maps_ = HeatMapFiles(options_.diff_image, item); }

  // Refuses an output that would replace a file that the run reads or has written. `place` is the
  // entry's in the batch.
  Destinations claim(const Entry& entry, size_t place, const std::string& stem,
                     const LoadedLayer& loaded);
  // For a dry run: the goldens exist.
  void require_goldens(const Destinations& destinations) const;
  [[nodiscard]] bool needs_elements(const Destinations& destinations) const;

  // Writes the output even if its comparison fails, but not if a golden cannot be read.
  void deliver(const Destinations& destinations, const LoadedLayer& loaded, const Tensor& computed,
               const Oracle& oracle, LayerResult& result);

 private:
  [[nodiscard]] bool has_comparison_flags() const {
    return options_.tolerance.any() || !options_.diff_image.empty();
  }

  OutputOptions options_;
  FileClaims claims_;
  bool many_layers_;
  HeatMapFiles heat_maps_;
};

}  // namespace convrun
