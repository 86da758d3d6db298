#include "engine/runner.h"

#include <algorithm>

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
  Runner(Graph graph, const std::vector<Part>& parts, Backend& backend, const RunOptions& options)
      : graph_(std::move(graph)),
        parts_(parts),
        backend_(backend),
        options_(options),
        outputs_(options.outputs, std::count(parts.begin(), parts.end(), Part::selected) > 1),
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
  Step load(size_t index, Values& inputs) {
    const Node& node = graph_[index];
    std::vector<TensorInfo> produced;
    for (const size_t producer : node.producers) {
      if (!values_[producer]) {
        // The same words for every layer downstream, which the report then says once.
        first_failed_[index] = first_failed_[producer].value_or(producer);
        throw Error(formatted("the layers that need the output of {} were not run",
                              graph_[*first_failed_[index]].name),
                    "Correct that layer first.")
            .in(node.source);
      }
      produced.push_back(values_[producer]->info);
    }
    Step step = node.load(produced);
    auto producer = node.producers.begin();
    for (const Tensor& operand : step.operands) {
      inputs.push_back(operand.empty() ? values_[*producer++]
                                       : std::make_shared<Value>(Value{
                                             step.layer.inputs[inputs.size()], operand, nullptr}));
    }
    return step;
  }

  void run_node(size_t index, LayerResult& result) {
    const Node& node = graph_[index];
    Values inputs;
    const Step step = load(index, inputs);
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
      const bool is_selected = parts_[index] == Part::selected;
      const Destinations destinations =
          is_selected ? outputs_.claim(node, stems_[index], step) : Destinations();
      result.has_golden = !destinations.goldens.empty();
      if (options_.dry_run) backend_.choose(layer, result);
      const auto output =
          std::make_shared<Value>(options_.dry_run ? Value{layer.output, {}, nullptr}
                                                   : backend_.execute(layer, inputs, result));
      if (uses_left_[index] > 0) values_[index] = output;
      if (options_.dry_run) {
        outputs_.require_goldens(destinations);
      } else if (is_selected && outputs_.needs_elements(destinations)) {
        const auto fetch_inputs = [&] {
          std::vector<Tensor> tensors;
          for (const auto& input : inputs) tensors.push_back(backend_.fetch(*input, result));
          return tensors;
        };
        outputs_.deliver(destinations, step, backend_.fetch(*output, result), fetch_inputs, result);
      }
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
               const RunOptions& options, const ResultSink& sink) {
  Runner(std::move(graph), parts, backend, options).run(sink);
}

}  // namespace convrun
