#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/job.h"
#include "harness/selection.h"

namespace convrun {

// The inputs that a model's layers have read so far. Those that read an equal one share it.
using NetworkInputs = std::vector<std::pair<Tensor, std::shared_ptr<Resident>>>;

// Turns a batch's entries into members, in order, and knows which have failed.
class Loader {
 public:
  Loader(Batch batch, const std::vector<Part>& parts, const std::vector<std::string>& stems,
         Outputs& outputs, const DeviceInfo& device, bool makes_data);

  [[nodiscard]] const Batch& batch() const { return batch_; }

  // Nothing where it fails: `failed_row` then says why. A network's layers pass `inputs`.
  std::optional<Member> load(size_t place, NetworkInputs* inputs, LayerResult& failed_row);

  // The failed layer, if any, for whose sake one of this layer's inputs is missing.
  [[nodiscard]] std::optional<size_t> culprit_for(size_t place) const;
  // Records for whose sake its own output is missing, if it is.
  void blame(size_t place, std::optional<size_t> culprit) { culprits_[place] = culprit; }
  // The same words for every layer downstream, which the report then says once.
  [[nodiscard]] Error not_run(size_t culprit) const;
  // The error being handled, with the file and the names of these layers before it.
  [[nodiscard]] Error current_error_in(const std::vector<const Member*>& members) const;

 private:
  [[nodiscard]] std::vector<Error> further_mistakes(const Entry& entry, const Error& first) const;
  void take_operands(Member& member, NetworkInputs* inputs) const;

  Batch batch_;
  const std::vector<Part>& parts_;
  const std::vector<std::string>& stems_;
  Outputs& outputs_;
  const DeviceInfo& device_;
  bool makes_data_;
  std::vector<bool> ends_;
  std::vector<TensorInfo> infos_;
  std::vector<std::optional<size_t>> culprits_;
};

}  // namespace convrun
