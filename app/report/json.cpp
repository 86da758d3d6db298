#include <nlohmann/json.hpp>

#include "report/formats.h"

namespace convrun {
namespace {

using Object = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

std::string text_of(const Object& object, int indent = 2) {
  return object.dump(indent, ' ', false, Object::error_handler_t::replace);
}

// JSON has no numbers for these.
Object number(double value) {
  return std::isfinite(value) ? Object(value) : Object(formatted("{}", value));
}

Object json_of(const DeviceInfo& device) {
  return {{"name", device.name},
          {"type", kDeviceTypeNames.of(device.type)},
          {"driver", device.driver},
          {"platform", device.platform}};
}

Object json_of(const TensorInfo& info) {
  return {{"shape", info.shape}, {"dtype", name_of(info.dtype)}};
}

Object json_of(const Comparison& comparison) {
  Object worst = Object::array();
  for (const Difference& difference : comparison.worst) {
    worst.push_back({{"at", difference.coordinates},
                     {"actual", number(difference.actual)},
                     {"expected", number(difference.expected)}});
  }
  return {{"against", comparison.against},
          {"passed", comparison.passed()},
          {"expected_shape", comparison.expected_shape},
          {"atol", comparison.tolerance.atol},
          {"rtol", comparison.tolerance.rtol},
          {"elements", comparison.elements},
          {"differing", comparison.shapes_match() ? comparison.differing : comparison.elements},
          {"max_abs_error", number(comparison.max_absolute)},
          {"max_rel_error", number(comparison.max_relative)},
          {"worst", worst},
          {"causes", comparison.causes}};
}

Object json_of(const Timing& timing) {
  return {{"median", timing.median}, {"min", timing.min}, {"max", timing.max}};
}

void add_timing(const LayerResult& result, Object& layer) {
  const Timing& timing = result.timing;
  layer["compile_ms"] = result.compile_ms;
  layer["transfer_ms"] = result.transfer_ms;
  layer["runs"] = timing.runs;
  if (timing.runs == 0) return;
  layer["time_us"] = json_of(timing);
  layer["gflops"] = result.gflops();
  layer["gbytes_per_s"] = result.gbytes_per_second();
  if (result.roofline_share) layer["roofline_share"] = *result.roofline_share;
  if (result.baseline_us) layer["baseline_us"] = *result.baseline_us;
}

Object json_of(const LayerResult& result) {
  Object layer{{"name", result.name},
               {"op", result.op},
               {"kernel", result.kernel},
               {"status", kStatusNames.of(result.status())}};
  const auto add_if_any = [&layer](const char* key, const auto& value) {
    if (!value.empty()) layer[key] = value;
  };
  if (result.error) layer["error"] = result.error->what();
  add_if_any("source", result.source);
  add_if_any("tensor", result.tensor);
  add_if_any("fused", result.fused);
  add_if_any("tuning", result.tuning);
  add_if_any("kernel_reason", result.reason);
  for (const TensorInfo& input : result.inputs) layer["inputs"].push_back(json_of(input));
  if (result.output) layer["output"] = json_of(*result.output);
  if (!result.output_file.empty()) layer["output"]["file"] = result.output_file;
  add_if_any("random", result.random_tensors);
  add_timing(result, layer);
  for (const Comparison& comparison : result.comparisons)
    layer["comparisons"].push_back(json_of(comparison));
  add_if_any("updated_goldens", result.updated_goldens);
  add_if_any("notes", result.notes);
  return layer;
}

Object json_of(const NetworkResult& result) {
  Object network{{"name", result.name},
                 {"source", result.source},
                 {"status", kStatusNames.of(result.status)},
                 {"layers", result.layers},
                 {"launches", result.launches},
                 {"device_bytes", result.device_bytes},
                 {"runs", result.timing.runs}};
  if (result.input) network["input"] = json_of(*result.input);
  if (result.output) network["output"] = json_of(*result.output);
  if (result.error) network["error"] = result.error->what();
  if (result.timing.runs > 0) network["time_us"] = json_of(result.timing);
  if (result.baseline_us) network["baseline_us"] = *result.baseline_us;
  if (!result.notes.empty()) network["notes"] = result.notes;
  return network;
}

// One at a time and a line for each, so that a long report takes little memory.
template <typename Result>
void append_list(std::string& text, std::string_view key, const std::vector<Result>& results) {
  text += formatted("\n \"{}\":[", key);
  for (const Result& result : results)
    text += (&result == results.data() ? "\n  " : ",\n  ") + text_of(json_of(result), -1);
  text += "\n ]";
}

}  // namespace

std::string as_json(const std::vector<LayerResult>& results,
                    const std::optional<std::vector<NetworkResult>>& networks,
                    const std::optional<DeviceInfo>& device) {
  std::string text =
      formatted(R"({{"format_version":{},"version":"{}",)", kReportVersion, CONVRUN_VERSION);
  if (device) text += formatted("\n \"device\":{},", text_of(json_of(*device), -1));
  append_list(text, "layers", results);
  if (networks) append_list(text += ',', "networks", *networks);
  return text + "}";
}

std::string devices_as_json(const std::vector<DeviceInfo>& devices, size_t default_index) {
  Object list = Object::array();
  for (size_t index = 0; index < devices.size(); ++index) {
    Object device = json_of(devices[index]);
    device["index"] = index;
    device["default"] = index == default_index;
    device["compute_units"] = devices[index].compute_units;
    device["memory_bytes"] = devices[index].global_bytes;
    list.push_back(device);
  }
  return text_of(
      {{"format_version", kReportVersion}, {"version", CONVRUN_VERSION}, {"devices", list}});
}

}  // namespace convrun
