#include "harness/baseline.h"

#include <algorithm>

#include "harness/stored_report.h"

namespace convrun {
namespace {

Error nothing_in_common(const Path& path) {
  return Error("has timed none of these layers", "Make it with bench --json on the same layers.")
      .at("--baseline", path.string());
}

}  // namespace

Baseline::Baseline(const Path& path, const DeviceInfo& device,
                   const std::vector<std::string>& names,
                   std::optional<double> max_slowdown_percent)
    : path_(path), max_slowdown_percent_(max_slowdown_percent) {
  try {
    const StoredReport report = read_stored_report(path);
    if (report.device != device.name) {
      throw Error(
          formatted("is from {}, which is another device than {}", report.device, device.name),
          "Times compare only on one device: make a baseline on this one.")
          .in(path.string());
    }
    for (const StoredRow& row : report.layers)
      entries_.emplace(row.name, Entry{row.tensors, row.timing.median});
    for (const StoredRow& row : report.networks)
      networks_.emplace(row.name, Entry{row.tensors, row.timing.median});
  } catch (const Error& error) {
    throw error.in("--baseline");
  }
  if (networks_.empty() && std::none_of(names.begin(), names.end(), [&](const std::string& name) {
        return entries_.contains(name);
      })) {
    throw nothing_in_common(path);
  }
}

template <typename Result>
void Baseline::hold_against(Entries& entries, const std::string& tensors, std::string_view kind,
                            std::string_view difference, Result& result) {
  const auto [first, last] = entries.equal_range(result.name);
  const auto found = std::find_if(
      first, last, [&](const auto& entry) { return tensors.starts_with(entry.second.tensors); });
  if (found == last) {
    result.notes.push_back(
        first == last
            ? formatted("warning: the baseline lacks this {}.", kind)
            : formatted("warning: the baseline has this {} with other {}.", kind, difference));
    return;
  }
  const double baseline_us = found->second.median_us;
  result.baseline_us = baseline_us;
  result.is_slower = max_slowdown_percent_ &&
                     result.timing.median > baseline_us * (1 + *max_slowdown_percent_ / 100);
  entries.erase(found);
  was_used_ = true;
}

void Baseline::judge(LayerResult& result) {
  if (result.timing.runs == 0 || !result.output) return;
  const std::string tensors =
      fusion_of(result.fused.size()) + to_string(*result.output) + to_string(result.inputs.front());
  hold_against(entries_, tensors, "layer", "shapes or types, or fused otherwise", result);
}

void Baseline::judge(NetworkResult& result) {
  if (result.timing.runs == 0 || !result.input || !result.output) return;
  const std::string tensors =
      fusion_of(result.layers) + to_string(*result.output) + to_string(*result.input);
  hold_against(networks_, tensors, "network", "layers, shapes or types", result);
  if (result.is_slower && result.status == Status::ok) result.status = Status::slower;
}

void Baseline::require_use() const {
  if (!was_used_) throw nothing_in_common(path_);
}

}  // namespace convrun
