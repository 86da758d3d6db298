#include "harness/job.h"

#include <algorithm>

#include "graph/passes.h"
#include "runtime/memory_map.h"
#include "runtime/views.h"

namespace convrun {

Job::Job(std::vector<const Member*> members, const EarlierOutputs& earlier, bool fuses,
         Backend& backend)
    : members_(std::move(members)) {
  std::map<size_t, ValueId> by_place;
  std::map<const Resident*, ValueId> by_resident;
  const auto given = [&](const std::shared_ptr<Resident>& resident, const Tensor& constant) {
    if (by_resident.contains(resident.get())) return by_resident[resident.get()];
    const ValueId id =
        constant.empty() ? graph_.add_input(resident->info) : graph_.add_constant(constant);
    given_[id] = resident;
    return by_resident[resident.get()] = id;
  };
  for (const Member* member : members_) {
    std::vector<ValueId>& inputs = inputs_of_.emplace_back();
    auto producer = member->entry->producers.begin();
    for (const Member::Operand& operand : member->operands) {
      if (operand.resident) {
        inputs.push_back(given(operand.resident, operand.constant));
        continue;
      }
      const size_t place = *producer++;
      inputs.push_back(by_place.contains(place) ? by_place[place] : given(earlier.at(place), {}));
    }
    const ValueId output =
        graph_.node(graph_.add_node(member->loaded.layer, inputs)).outputs.front();
    graph_.value(output).is_kept = member->is_kept || (!fuses && members_.size() == 1);
    graph_.value(output).is_shown = member->destinations.takes_elements();
    output_of_.push_back(by_place[member->place] = output);
  }
  if (fuses)
    optimise(graph_, [&](const Layer& layer) { return backend.gains_by_expansion(layer); });
  schedule_ = schedule_of(graph_);
  for (const Storage& storage : schedule_.storages) {
    const Tensor& constant = graph_.value(storage.home).constant;
    residents_.push_back(
        given_.contains(storage.home) ? given_[storage.home]
        : constant.empty()            ? nullptr
                           : std::make_shared<Resident>(Resident{storage.info, constant, nullptr}));
  }
  const bool is_network = fuses && members_.size() > 1;
  session_ =
      backend.open(schedule_, residents_,
                   is_network ? scratch_allowance(graph_, schedule_, backend.device()) : INT64_MAX);
}

std::vector<NodeId> Job::covers(size_t step) const {
  std::vector<NodeId> ids = graph_.node(schedule_.steps[step].node).covers;
  std::sort(ids.begin(), ids.end());
  return ids;
}

std::vector<const Member*> Job::covered_by(size_t step) const {
  std::vector<const Member*> covered;
  for (const NodeId id : covers(step)) covered.push_back(members_[id]);
  return covered;
}

std::vector<const Member*> Job::given_by(size_t step) const {
  const NodeId own = schedule_.steps[step].node;
  std::vector<const Member*> given;
  for (const NodeId id : covers(step)) {
    if (id >= own || std::ranges::count(graph_.node(own).outputs, output_of_[id]) > 0)
      given.push_back(members_[id]);
  }
  return given;
}

Tensor Job::fetch(ValueId id, LayerResult& result) {
  const Value& value = graph_.value(id);
  if (!value.constant.empty()) return value.constant;
  const Tensor tensor =
      read_view(session_->fetch(schedule_.storage_of[id].value(), result), value.info);
  return value.is_turned ? tensor.transposed(unturning_order(tensor.shape().size())) : tensor;
}

// A step may do the work of copies that count with an earlier one, and whose results do not exist.
std::set<NodeId> Job::layers_behind(size_t step) const {
  const auto is_at_hand = [&](ValueId id) {
    const auto is_its_storage = [&](size_t storage) { return storage == schedule_.storage_of[id]; };
    return given_.contains(id) || !graph_.value(id).constant.empty() ||
           std::ranges::any_of(schedule_.steps[step].inputs, is_its_storage) ||
           std::ranges::any_of(schedule_.steps[step].outputs, is_its_storage);
  };
  std::vector<NodeId> pending = covers(step);
  std::set<NodeId> layers(pending.begin(), pending.end());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const ValueId input : inputs_of_[id]) {
      if (is_at_hand(input)) continue;
      const NodeId producer = std::ranges::lower_bound(output_of_, input) - output_of_.begin();
      if (layers.insert(producer).second) pending.push_back(producer);
    }
  }
  return layers;
}

Expectation Job::expect(size_t step, NodeId wanted, std::optional<Rounding> rounding,
                        LayerResult& result) {
  std::map<ValueId, Expectation> computed;
  for (const NodeId id : layers_behind(step)) {
    Layer layer = members_[id]->loaded.layer;
    std::vector<Expectation> inputs;
    for (const ValueId input : inputs_of_[id]) {
      const bool is_stored = !computed.contains(input);
      if (is_stored && graph_.value(input).rescaled_by)
        layer.inputs[inputs.size()].quantization = graph_.value(input).info.quantization;
      inputs.push_back(is_stored ? Expectation{fetch(input, result), {}} : computed[input]);
    }
    Expectation output = expectation_of(rounding ? with_rounding(layer, *rounding) : layer, inputs);
    const Value& value = graph_.value(output_of_[id]);
    if (id == wanted && value.rescaled_by)
      return expectation_of(rescaling_of(value, layer.output), {handed_on(layer, output)});
    if (id == wanted) return output;
    computed[output_of_[id]] = handed_on(layer, output);
  }
  throw Error("a step does not cover the layer that it gives", "Please report this.",
              Fault::device);
}

void Job::run(size_t step, LayerResult& result) {
  const NodeId own = schedule_.steps[step].node;
  const auto expect_as_stored = [&] {
    const Expectation expected = expect(step, own, std::nullopt, result);
    return graph_.value(output_of_[own]).is_turned
               ? expected.transposed(turning_order(expected.tensor.shape().size()))
               : expected;
  };
  session_->run(step, expect_as_stored, result);
}

void Job::feed(const std::shared_ptr<Resident>& input, const Tensor& elements) {
  for (size_t storage = 0; storage < residents_.size(); ++storage) {
    if (residents_[storage] == input) session_->feed(storage, elements);
  }
}

void Job::deliver(size_t step, Outputs& outputs, LayerResult& result) {
  const std::vector<NodeId> ids = covers(step);
  const auto side_outputs = std::span(graph_.node(schedule_.steps[step].node).outputs).subspan(1);
  // The last goes first, since the report names the first file that is written.
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
    const Member& member = *members_[*id];
    const bool exists = *id == ids.back() || std::ranges::count(side_outputs, output_of_[*id]) > 0;
    if (!exists || !member.is_selected || !outputs.needs_elements(member.destinations)) continue;
    outputs.deliver(
        member.destinations, member.loaded, fetch(output_of_[*id], result),
        [&](std::optional<Rounding> rounding) { return expect(step, *id, rounding, result); },
        result);
  }
}

std::shared_ptr<Resident> Job::output() const {
  return residents_[*schedule_.storage_of[output_of_.front()]];
}

}  // namespace convrun
