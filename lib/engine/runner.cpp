#include "engine/runner.h"

#include <algorithm>
#include <utility>

namespace convrun {
namespace {

// Reports give a model's tensors in its own layout.
TensorInfo in_order(const TensorInfo& stored, const std::vector<size_t>& order) {
  TensorInfo shown = stored;
  if (order.size() != stored.shape.size()) return shown;
  for (size_t axis = 0; axis < order.size(); ++axis) shown.shape[axis] = stored.shape[order[axis]];
  return shown;
}

class Runner {
 public:
  Runner(Graph graph, const std::vector<Part>& parts, Backend& backend, const RunOptions& options,
         FileClaims claims)
      : graph_(std::move(graph)),
        parts_(parts),
        backend_(backend),
        options_(options),
        outputs_(options.outputs, std::move(claims),
                 std::count(parts.begin(), parts.end(), Part::selected) > 1),
        stems_(file_stems(graph_)),
        values_(graph_.size()),
        uses_left_(graph_.size()),
        first_failed_(graph_.size()) {
    for (size_t index = 0; index < graph_.size(); ++index) {
      if (parts_[index] == Part::skipped) continue;
      for (const size_t producer : graph_[index].producers) ++uses_left_[producer];
    }
  }

  void run(const ResultSink& sink) {
    for (size_t index = 0; index < graph_.size(); ++index) {
      if (parts_[index] == Part::skipped) continue;
      Node& node = graph_[index];
      LayerResult result;
      result.name = node.name;
      result.op = node.op;
      result.source = node.source;
      result.tensor = node.tensor;
      try {
        run_node(index, result);
      } catch (const std::exception&) {
        result.error = current_error();
      }
      node.load = nullptr;
      for (const size_t producer : node.producers) {
        if (--uses_left_[producer] == 0) values_[producer].reset();
      }
      const bool is_reported = parts_[index] == Part::selected || result.error;
      if (is_reported && !sink(std::move(result))) return;
    }
  }

 private:
  Step load(size_t index) {
    const Node& node = graph_[index];
    std::vector<TensorInfo> produced;
    for (const size_t producer : node.producers) {
      if (!values_[producer]) {
        // The same words for every layer downstream, which the report then says once.
        first_failed_[index] = first_failed_[producer].value_or(producer);
        throw Error(formatted("the layers that need the output of {} were not run",
                              graph_[*first_failed_[index]].name.substr(0, 200)),
                    "Correct that layer first.")
            .in(node.source);
      }
      produced.push_back(values_[producer]->info);
    }
    return node.load(produced);
  }

  // The step lets go of its operands, so that the backend can free them.
  Values take_inputs(const Node& node, Step& step) const {
    Values inputs;
    auto producer = node.producers.begin();
    for (const auto& operand : std::exchange(step.operands, {})) {
      const TensorInfo& info = step.layer.inputs[inputs.size()];
      inputs.push_back(operand ? std::make_shared<Value>(Value{info, operand(), nullptr})
                               : values_[*producer++]);
    }
    return inputs;
  }

  void compute(size_t index, Step& step, const Destinations& destinations, LayerResult& result) {
    const Values inputs = take_inputs(graph_[index], step);
    const auto output = std::make_shared<Value>(backend_.execute(step.layer, inputs, result));
    if (uses_left_[index] > 0) values_[index] = output;
    if (parts_[index] != Part::selected || !outputs_.needs_elements(destinations)) return;
    const auto fetch_inputs = [&] {
      std::vector<Tensor> tensors;
      for (const auto& input : inputs) tensors.push_back(backend_.fetch(*input, result));
      return tensors;
    };
    outputs_.deliver(destinations, step, backend_.fetch(*output, result), fetch_inputs, result);
  }

  void run_node(size_t index, LayerResult& result) {
    const Node& node = graph_[index];
    Step step = load(index);
    const Layer& layer = step.layer;
    if (!node.file_order.empty() && node.file_order.size() != layer.output.shape.size()) {
      throw Error("a setting changed the rank of this layer's output", "Remove it.").in(node.name);
    }
    for (const TensorInfo& input : layer.inputs) {
      result.inputs.push_back(node.op == "transpose" ? input : in_order(input, node.file_order));
    }
    result.output = in_order(layer.output, node.file_order);
    result.operations = operation_count(layer);
    result.bytes = byte_count(layer);
    result.random_tensors = step.random_tensors;
    result.notes = step.notes;

    try {
      const Destinations destinations = parts_[index] == Part::selected
                                            ? outputs_.claim(node, index, stems_[index], step)
                                            : Destinations();
      result.has_golden = !destinations.goldens.empty();
      require_room(layer, backend_.device());
      if (!options_.dry_run) return compute(index, step, destinations, result);
      backend_.choose(layer, result);
      values_[index] = std::make_shared<Value>(Value{layer.output, {}, nullptr});
      outputs_.require_goldens(destinations);
    } catch (const Error& error) {
      throw error.in(graph_.size() == 1 ? node.source
                                        : formatted("{}, layer {}", node.source, node.name));
    }
  }

  Graph graph_;
  const std::vector<Part>& parts_;
  Backend& backend_;
  const RunOptions& options_;
  Outputs outputs_;
  std::vector<std::string> stems_;
  Values values_;
  std::vector<int> uses_left_;
  std::vector<std::optional<size_t>> first_failed_;  // for each layer that lacked an input
};

}  // namespace

void run_graph(Graph graph, const std::vector<Part>& parts, Backend& backend,
               const RunOptions& options, FileClaims claims, const ResultSink& sink) {
  Runner(std::move(graph), parts, backend, options, std::move(claims)).run(sink);
}

}  // namespace convrun
