#include "harness/baseline.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/tensor_reader.h"

namespace convrun {
namespace {

constexpr int kNewestReport = 1;

Error nothing_in_common(const Path& path) {
  return Error("has timed none of these layers", "Make it with bench --json on the same layers.")
      .at("--baseline", path.string());
}

std::string tensor_of(const Field& tensor) {
  return tensor["dtype"].text() + to_string(read_shape(tensor["shape"]));
}

}  // namespace

Baseline::Baseline(const Path& path, const DeviceInfo& device,
                   const std::vector<std::string>& names,
                   std::optional<double> max_slowdown_percent)
    : path_(path), max_slowdown_percent_(max_slowdown_percent) {
  try {
    const Json document = read_json_file(path);
    const Field report(document);
    if (report["format_version"].integer({1, INT32_MAX}) > kNewestReport) {
      throw report["format_version"].error("is from a newer convrun", "Make the baseline again.");
    }
    if (report["device"]["name"].text() != device.name) {
      throw report["device"]["name"].error(
          formatted("is another device than {}", device.name),
          "Times compare only on one device: make a baseline on this one.");
    }
    for (const Field& layer : report["layers"].items()) {
      if (!layer["time_us"]) continue;
      const Field median = layer["time_us"]["median"];
      if (median.number() <= 0) throw median.error("is no time", "Make the baseline again.");
      std::string tensors = tensor_of(layer["output"]);
      if (layer["inputs"]) tensors += tensor_of(layer["inputs"].one_or_more().front());
      entries_.emplace(layer["name"].text(), Entry{tensors, median.number()});
    }
  } catch (const Error& error) {
    throw error.in("baseline " + path.string());
  }
  if (std::none_of(names.begin(), names.end(),
                   [&](const std::string& name) { return entries_.contains(name); })) {
    throw nothing_in_common(path);
  }
}

void Baseline::judge(LayerResult& result) {
  if (result.timing.runs == 0 || !result.output) return;
  const std::string tensors = to_string(*result.output) + to_string(result.inputs.front());
  const auto [first, last] = entries_.equal_range(result.name);
  const auto found = std::find_if(
      first, last, [&](const auto& entry) { return tensors.starts_with(entry.second.tensors); });
  if (found == last) {
    result.notes.emplace_back(
        first == last ? "warning: the baseline lacks this layer."
                      : "warning: the baseline has this layer with other shapes or types.");
    return;
  }
  result.baseline_us = found->second.median_us;
  result.is_slower =
      max_slowdown_percent_ &&
      result.timing.median > *result.baseline_us * (1 + *max_slowdown_percent_ / 100);
  entries_.erase(found);
  was_used_ = true;
}

void Baseline::require_use() const {
  if (!was_used_) throw nothing_in_common(path_);
}

}  // namespace convrun
