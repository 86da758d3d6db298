#include "harness/loader.h"

#include <algorithm>
#include <utility>

#include "harness/networks.h"
#include "harness/rows.h"

namespace convrun {

Loader::Loader(Batch batch, const std::vector<Part>& parts, const std::vector<std::string>& stems,
               Outputs& outputs, const DeviceInfo& device, bool makes_data)
    : batch_(std::move(batch)),
      parts_(parts),
      stems_(stems),
      outputs_(outputs),
      device_(device),
      makes_data_(makes_data),
      ends_(find_ends(batch_, parts)),
      infos_(batch_.size()),
      culprits_(batch_.size()) {}

std::optional<size_t> Loader::culprit_for(size_t place) const {
  for (const size_t producer : batch_[place].producers) {
    if (culprits_[producer]) return culprits_[producer];
  }
  return std::nullopt;
}

Error Loader::not_run(size_t culprit) const {
  return Error(formatted("the layers that need the output of {} were not run",
                         batch_[culprit].name.substr(0, 200)),
               "Correct that layer first.")
      .in(batch_[culprit].source);
}

Error Loader::current_error_in(const std::vector<const Member*>& members) const {
  const std::string& source = members.front()->entry->source;
  if (batch_.size() == 1) return current_error().in(source);
  std::vector<std::string_view> names;
  names.reserve(members.size());
  for (const Member* member : members) names.emplace_back(member->entry->name);
  return current_error().in(formatted("{}, layer {}", source, join(names, " + ")));
}

// The layer lets go of its operands, so that the backend can free them.
void Loader::take_operands(Member& member, NetworkInputs* inputs) const {
  for (const auto& make : std::exchange(member.loaded.operands, {})) {
    const size_t index = member.operands.size();
    Member::Operand& operand = member.operands.emplace_back();
    if (!make) continue;
    const bool is_constant = inputs != nullptr && member.loaded.constants[index];
    const bool may_be_shared = inputs != nullptr && !is_constant && member.entry->in_model;
    const Tensor tensor = makes_data_ || is_constant || may_be_shared ? make() : Tensor();
    operand.resident =
        std::make_shared<Resident>(Resident{member.loaded.layer.inputs[index], tensor, nullptr});
    if (is_constant) operand.constant = tensor;
    if (!may_be_shared) continue;
    const auto equal = std::ranges::find_if(*inputs, [&](const auto& input) {
      return input.first.dtype() == tensor.dtype() && input.first.shape() == tensor.shape() &&
             std::ranges::equal(input.first.bytes(), tensor.bytes());
    });
    if (equal == inputs->end()) {
      inputs->emplace_back(tensor, operand.resident);
    } else {
      operand.resident = equal->second;
    }
  }
}

// An input that a failed layer would have given gets a made-up shape.
std::vector<Error> Loader::further_mistakes(const Entry& entry, const Error& first) const {
  if (!entry.mistakes) return {};
  std::vector<TensorInfo> produced;
  for (const size_t producer : entry.producers)
    produced.push_back(culprits_[producer] ? TensorInfo{DType::float32, {1, 8, 8, 1}, {}}
                                           : infos_[producer]);
  std::vector<Error> mistakes = entry.mistakes(produced);
  std::erase_if(mistakes, [&](const Error& mistake) { return mistake.key() == first.key(); });
  return mistakes;
}

std::optional<Member> Loader::load(size_t place, NetworkInputs* inputs, LayerResult& failed_row) {
  Entry& entry = batch_[place];
  const auto read = std::exchange(entry.load, nullptr);
  Member member{place, &entry, {}, {}, {}, parts_[place] == Part::selected};
  const std::optional<size_t> culprit = culprit_for(place);
  blame(place, culprit.value_or(place));  // until it has loaded
  try {
    if (culprit) throw not_run(*culprit);
    std::vector<TensorInfo> produced;
    for (const size_t producer : entry.producers) produced.push_back(infos_[producer]);
    member.loaded = read(produced);
    if (!entry.file_order.empty() &&
        entry.file_order.size() != member.loaded.layer.output.shape.size())
      throw Error("a setting changed the rank of this layer's output", "Remove it.").in(entry.name);
  } catch (const std::exception&) {
    failed_row = row_for(entry);
    failed_row.error = current_error();
    failed_row.further_errors = further_mistakes(entry, *failed_row.error);
    return std::nullopt;
  }
  entry.mistakes = nullptr;  // it holds the layer's JSON
  try {
    if (member.is_selected)
      member.destinations = outputs_.claim(entry, place, stems_[place], member.loaded);
    require_room(member.loaded.layer, device_);
    take_operands(member, inputs);
  } catch (const std::exception&) {
    failed_row = row_for(member);
    failed_row.error = current_error_in({&member});
    return std::nullopt;
  }
  const bool has_own_file = !member.loaded.output_file.empty() || !entry.files.golden.empty() ||
                            !entry.given.outputs.empty() || !entry.given.goldens.empty();
  member.is_kept = ends_[place] || (member.is_selected && has_own_file);
  blame(place, std::nullopt);
  infos_[place] = member.loaded.layer.output;
  return member;
}

}  // namespace convrun
