#pragma once

// Small graphs, built from the keys of their layers.

#include <map>
#include <string>

#include "graph/graph.h"

namespace convrun::test {

struct Net {
  Graph graph;
  std::map<ValueId, Tensor> inputs;

  // These two hold random data. 8-bit ones get a scale.
  ValueId input(const Shape& shape, DType dtype = DType::float32);
  ValueId constant(const Shape& shape, DType dtype = DType::float32);
  // `keys` are those of a config's layer, without its braces and its inputs.
  ValueId add(const std::string& keys, const std::vector<ValueId>& sources);
  // With random weights, and "same" padding unless `keys` say otherwise.
  ValueId conv(ValueId source, int64_t outputs, int64_t kernel = 1,
               const std::string& keys = R"("pads": "same")");
  // So many cells of an axis.
  ValueId slice(ValueId source, size_t axis, int64_t first, int64_t count);
  ValueId keep(ValueId value);

  [[nodiscard]] const TensorInfo& info(ValueId value) const { return graph.value(value).info; }
};

// What each node covers, such as "0 1+2 3". A free node's is in brackets.
std::string outline_of(const Graph& graph);

// The kept values, by the reference. It runs the graph's schedule in an arena whose dead bytes are
// poisoned after each step.
std::map<ValueId, Tensor> evaluate(const Graph& graph, const std::map<ValueId, Tensor>& inputs);

// Applies the pass, and checks that no kept value changes by a bit. Returns the new outline.
std::string after(void (*pass)(Graph&), Net& net);

}  // namespace convrun::test
