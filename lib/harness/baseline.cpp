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

// A fused step compares only with one of as many layers.
std::string fusion_of(size_t layers) { return formatted("{}:", std::max<size_t>(layers, 1)); }

double median_of(const Field& timed) {
  const Field median = timed["time_us"]["median"];
  if (median.number() <= 0) throw median.error("is no time", "Make the baseline again.");
  return median.number();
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
      std::string tensors = fusion_of(layer["fused"] ? layer["fused"].items().size() : 1) +
                            tensor_of(layer["output"]);
      if (layer["inputs"]) tensors += tensor_of(layer["inputs"].one_or_more().front());
      entries_.emplace(layer["name"].text(), Entry{tensors, median_of(layer)});
    }
    for (const Field& network :
         report["networks"] ? report["networks"].items() : std::vector<Field>()) {
      if (!network["time_us"]) continue;
      const std::string tensors = fusion_of(network["layers"].int32()) +
                                  tensor_of(network["output"]) + tensor_of(network["input"]);
      networks_.emplace(network["name"].text(), Entry{tensors, median_of(network)});
    }
  } catch (const Error& error) {
    throw error.in("baseline " + path.string());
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
