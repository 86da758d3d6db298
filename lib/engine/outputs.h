#pragma once

// What becomes of a layer's output: files and comparisons.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/result.h"
#include "io/files.h"
#include "ops/graph.h"

namespace convrun {

// The command line's part in it. Empty paths were not given.
struct OutputOptions {
  Path output;
  Path output_dir;
  bool raw = false;
  Path expect;
  Path expect_dir;
  GivenTolerance tolerance;
  bool check = false;
  bool update_golden = false;
  Path diff_image;
};

// One layer's files.
struct Destinations {
  std::vector<Path> outputs;
  std::vector<Path> goldens;
  Path diff_image;
};

class Outputs {
 public:
  // With `many_layers`, each heat map's name gets its layer's.
  Outputs(OutputOptions options, bool many_layers);

  // Refuses an output that would replace an input of the layer or an earlier layer's output.
  Destinations claim(const Node& node, const std::string& stem, const Step& step);
  // For a dry run: the goldens exist.
  void require_goldens(const Destinations& destinations) const;
  [[nodiscard]] bool needs_elements(const Destinations& destinations) const;

  // Writes first, so that a failed comparison leaves the output to look at.
  void deliver(const Destinations& destinations, const Step& step, const Tensor& output,
               const std::function<std::vector<Tensor>()>& inputs, LayerResult& result) const;

 private:
  OutputOptions options_;
  bool many_layers_;
  std::map<Path, std::string> writers_;
};

}  // namespace convrun
