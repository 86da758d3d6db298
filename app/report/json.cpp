#include "report/formats.h"
#include "report/json_values.h"
#include "report/summary.h"

namespace convrun {
namespace {

constexpr int kReportVersion = 1;

using convrun::json_of;

JsonObject json_of(const DeviceInfo& device) {
  return {{"name", device.name},
          {"type", kDeviceTypeNames.of(device.type)},
          {"driver", device.driver},
          {"platform", device.platform}};
}

JsonObject json_of(const Comparison& comparison) {
  JsonObject worst = JsonObject::array();
  for (const Difference& difference : comparison.worst) {
    worst.push_back({{"at", difference.coordinates},
                     {"actual", json_number(difference.actual)},
                     {"expected", json_number(difference.expected)}});
  }
  JsonObject object{
      {"against", comparison.against},
      {"passed", comparison.passed()},
      {"expected_shape", comparison.expected_shape},
      {"atol", comparison.tolerance.atol},
      {"rtol", comparison.tolerance.rtol},
      {"elements", comparison.elements},
      {"differing", comparison.shapes_match() ? comparison.differing : comparison.elements},
      {"max_abs_error", json_number(comparison.max_absolute)},
      {"max_rel_error", json_number(comparison.max_relative)},
      {"worst", worst},
      {"causes", comparison.causes}};
  if (!comparison.shapes_match()) return object;
  object["sqnr_db"] = json_number(comparison.sqnr_db);
  object["cosine"] = json_number(comparison.cosine);
  if (const std::optional<Pairing>& pairing = comparison.pairing) {
    object.update({{"layer", pairing->layer},
                   {"tensor", pairing->tensor},
                   {"paired_by", pairing->by_name ? "name" : "structure"},
                   {"saturated", pairing->saturated}});
  }
  return object;
}

JsonObject json_of(const Timing& timing) {
  return {{"median", timing.median}, {"min", timing.min}, {"max", timing.max}};
}

void add_timing(const LayerResult& result, JsonObject& layer) {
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

JsonObject json_of(const LayerResult& result) {
  JsonObject layer{{"name", result.name},
                   {"op", result.op},
                   {"kernel", result.kernel},
                   {"status", kStatusNames.of(result.status())}};
  const auto add_if_any = [&layer](const char* key, const auto& value) {
    if (!value.empty()) layer[key] = value;
  };
  if (result.error) layer["error"] = result.error->what();
  for (const Error& error : result.further_errors) layer["further_errors"].push_back(error.what());
  if (!result.error) layer["evidence"] = kEvidenceNames.of(result.evidence());
  add_if_any("source", result.source);
  add_if_any("tensor", result.tensor);
  add_if_any("fused", result.fused);
  add_if_any("tuning", result.tuning);
  add_if_any("kernel_reason", result.reason);
  add_if_any("dumped_kernel", result.dumped_kernel);
  add_if_any("edited_kernel", result.edited_kernel);
  for (const TensorInfo& input : result.inputs) layer["inputs"].push_back(json_of(input));
  if (result.output) layer["output"] = json_of(*result.output);
  if (!result.output_file.empty()) layer["output"]["file"] = result.output_file;
  add_if_any("random", result.random_tensors);
  add_timing(result, layer);
  for (const Comparison& comparison : result.comparisons)
    layer["comparisons"].push_back(json_of(comparison));
  for (const Score& score : result.top) {
    JsonObject& entry = layer["top"].emplace_back(
        JsonObject{{"index", score.index}, {"score", json_number(score.score)}});
    if (!score.label.empty()) entry["label"] = score.label;
  }
  add_if_any("updated_goldens", result.updated_goldens);
  add_if_any("notes", result.notes);
  return layer;
}

JsonObject json_of(const NetworkResult& result) {
  JsonObject network{{"name", result.name},
                     {"source", result.source},
                     {"status", kStatusNames.of(result.status)},
                     {"layers", result.layers},
                     {"launches", result.launches},
                     {"device_bytes", result.device_bytes},
                     {"runs", result.timing.runs}};
  if (result.input) network["input"] = json_of(*result.input);
  if (result.output) network["output"] = json_of(*result.output);
  if (result.error) network["error"] = result.error->what();
  if (result.status != Status::error) network["evidence"] = kEvidenceNames.of(result.evidence);
  if (result.timing.runs > 0) network["time_us"] = json_of(result.timing);
  if (result.baseline_us) network["baseline_us"] = *result.baseline_us;
  if (!result.notes.empty()) network["notes"] = result.notes;
  return network;
}

JsonObject summary_of(const Record& record) {
  Counts counts = counts_of(record);
  JsonObject summary{{"verdict", kVerdictNames.of(verdict_of(record))},
                     {"exit_status", record.exit_status()}};
  for (const std::string_view name : kStatusNames.all())
    summary[std::string(name)] = counts.by_status[kStatusNames.parse(name)];
  for (const std::string_view name : kEvidenceNames.all())
    summary[std::string(name)] = counts.by_evidence[kEvidenceNames.parse(name)];
  summary["not_run"] = counts.not_run;
  if (const LayerResult* first = record.first_mismatch()) summary["first_mismatch"] = first->name;
  if (!record.rerun.empty()) summary["rerun"] = record.rerun;
  return summary;
}

// One at a time and a line for each, so that a long report takes little memory.
template <typename Result>
void append_list(std::string& text, std::string_view key, const std::vector<Result>& results) {
  text += formatted("\n \"{}\":[", key);
  for (const Result& result : results)
    text += (&result == results.data() ? "\n  " : ",\n  ") + json_text(json_of(result), -1);
  text += "\n ]";
}

}  // namespace

std::string as_json(const Record& record) {
  std::string text =
      formatted(R"({{"format_version":{},"version":"{}",)", kReportVersion, CONVRUN_VERSION);
  const auto append = [&text](std::string_view key, const JsonObject& value) {
    text += formatted("\n \"{}\":{},", key, json_text(value, -1));
  };
  if (record.agenda.device) append("device", json_of(*record.agenda.device));
  if (!record.errors.empty()) append("error", record.errors.front().what());
  if (record.unpaired)
    append("unpaired", {{"layers", record.unpaired->own}, {"against", record.unpaired->other}});
  append("summary", summary_of(record));
  append_list(text, "layers", record.layers);
  if (record.agenda.lists_networks) append_list(text += ',', "networks", record.networks);
  return text + "}";
}

std::string devices_as_json(const std::vector<DeviceInfo>& devices, size_t default_index) {
  JsonObject list = JsonObject::array();
  for (size_t index = 0; index < devices.size(); ++index) {
    JsonObject device = json_of(devices[index]);
    device["index"] = index;
    device["default"] = index == default_index;
    device["compute_units"] = devices[index].compute_units;
    device["memory_bytes"] = devices[index].global_bytes;
    list.push_back(device);
  }
  return json_text(
      {{"format_version", kReportVersion}, {"version", CONVRUN_VERSION}, {"devices", list}});
}

}  // namespace convrun
