#include "harness/runner.h"

#include <algorithm>
#include <utility>

namespace convrun {
namespace {

// Reports give a model's tensors in its own layout.
TensorInfo info_in_order(const TensorInfo& stored, const std::vector<size_t>& order) {
  TensorInfo shown = stored;
  if (order.size() != stored.shape.size()) return shown;
  for (size_t axis = 0; axis < order.size(); ++axis) shown.shape[axis] = stored.shape[order[axis]];
  return shown;
}

class Runner {
 public:
  Runner(Batch batch, const std::vector<Part>& parts, Backend& backend, const RunOptions& options,
         FileClaims claims)
      : batch_(std::move(batch)),
        parts_(parts),
        backend_(backend),
        options_(options),
        outputs_(options.outputs, std::move(claims),
                 std::count(parts.begin(), parts.end(), Part::selected) > 1),
        stems_(file_stems(batch_)),
        values_(batch_.size()),
        uses_left_(batch_.size()),
        first_failed_(batch_.size()) {
    for (size_t index = 0; index < batch_.size(); ++index) {
      if (parts_[index] == Part::skipped) continue;
      for (const size_t producer : batch_[index].producers) ++uses_left_[producer];
    }
  }

  void run(const ResultSink& sink) {
    for (size_t index = 0; index < batch_.size(); ++index) {
      if (parts_[index] == Part::skipped) continue;
      Entry& entry = batch_[index];
      LayerResult result;
      result.name = entry.name;
      result.op = entry.op;
      result.source = entry.source;
      result.tensor = entry.tensor;
      try {
        run_entry(index, result);
      } catch (const std::exception&) {
        result.error = current_error();
      }
      entry.load = nullptr;
      for (const size_t producer : entry.producers) {
        if (--uses_left_[producer] == 0) values_[producer].reset();
      }
      const bool is_reported = parts_[index] == Part::selected || result.error;
      if (is_reported && !sink(std::move(result))) return;
    }
  }

 private:
  LoadedLayer load(size_t index) {
    const Entry& entry = batch_[index];
    std::vector<TensorInfo> produced;
    for (const size_t producer : entry.producers) {
      if (!values_[producer]) {
        // The same words for every layer downstream, which the report then says once.
        first_failed_[index] = first_failed_[producer].value_or(producer);
        throw Error(formatted("the layers that need the output of {} were not run",
                              batch_[*first_failed_[index]].name.substr(0, 200)),
                    "Correct that layer first.")
            .in(entry.source);
      }
      produced.push_back(values_[producer]->info);
    }
    return entry.load(produced);
  }

  // The loaded lets go of its operands, so that the backend can free them.
  Values take_inputs(const Entry& entry, LoadedLayer& loaded) const {
    Values inputs;
    auto producer = entry.producers.begin();
    for (const auto& operand : std::exchange(loaded.operands, {})) {
      const TensorInfo& info = loaded.layer.inputs[inputs.size()];
      inputs.push_back(operand ? std::make_shared<Value>(Value{info, operand(), nullptr})
                               : values_[*producer++]);
    }
    return inputs;
  }

  void compute(size_t index, LoadedLayer& loaded, const Destinations& destinations,
               LayerResult& result) {
    const Values inputs = take_inputs(batch_[index], loaded);
    const auto output = std::make_shared<Value>(backend_.execute(loaded.layer, inputs, result));
    if (uses_left_[index] > 0) values_[index] = output;
    if (parts_[index] != Part::selected || !outputs_.needs_elements(destinations)) return;
    const auto fetch_inputs = [&] {
      std::vector<Tensor> tensors;
      for (const auto& input : inputs) tensors.push_back(backend_.fetch(*input, result));
      return tensors;
    };
    outputs_.deliver(destinations, loaded, backend_.fetch(*output, result), fetch_inputs, result);
  }

  void run_entry(size_t index, LayerResult& result) {
    const Entry& entry = batch_[index];
    LoadedLayer loaded = load(index);
    const Layer& layer = loaded.layer;
    if (!entry.file_order.empty() && entry.file_order.size() != layer.output.shape.size()) {
      throw Error("a setting changed the rank of this layer's output", "Remove it.").in(entry.name);
    }
    for (const TensorInfo& input : layer.inputs) {
      result.inputs.push_back(entry.op == "transpose" ? input
                                                      : info_in_order(input, entry.file_order));
    }
    result.output = info_in_order(layer.output, entry.file_order);
    result.operations = operation_count(layer);
    result.bytes = byte_count(layer);
    result.random_tensors = loaded.random_tensors;
    result.notes = loaded.notes;

    try {
      const Destinations destinations = parts_[index] == Part::selected
                                            ? outputs_.claim(entry, index, stems_[index], loaded)
                                            : Destinations();
      result.has_golden = !destinations.goldens.empty();
      require_room(layer, backend_.device());
      if (!options_.dry_run) return compute(index, loaded, destinations, result);
      backend_.choose(layer, result);
      values_[index] = std::make_shared<Value>(Value{layer.output, {}, nullptr});
      outputs_.require_goldens(destinations);
    } catch (const Error& error) {
      throw error.in(batch_.size() == 1 ? entry.source
                                        : formatted("{}, layer {}", entry.source, entry.name));
    }
  }

  Batch batch_;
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

void run_batch(Batch batch, const std::vector<Part>& parts, Backend& backend,
               const RunOptions& options, FileClaims claims, const ResultSink& sink) {
  Runner(std::move(batch), parts, backend, options, std::move(claims)).run(sink);
}

}  // namespace convrun
