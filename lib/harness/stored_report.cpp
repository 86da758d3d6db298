#include "harness/stored_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/tensor_reader.h"

namespace convrun {
namespace {

constexpr int kNewestReport = 1;

Timing stored_timing(const Field& row) {
  const Field times = row["time_us"];
  const double median = times["median"].number();
  if (median <= 0) throw times["median"].error("is no time", "Make the report again.");
  const auto or_median = [&](const char* key) { return times[key] ? times[key].number() : median; };
  return {row["runs"] ? row["runs"].integer({0, int64_t{1} << 53}) : 1, median, or_median("min"),
          or_median("max")};
}

StoredRow stored_row(const Field& row, size_t layers, const Field& input) {
  StoredRow stored{row["name"].text(), fusion_of(layers), fusion_of(layers), stored_timing(row)};
  std::vector<Field> tensors{row["output"]};
  if (input) tensors.push_back(input);
  for (const Field& tensor : tensors) {
    const std::string shape = to_string(read_shape(tensor["shape"]));
    stored.tensors += tensor["dtype"].text() + shape;
    stored.shapes += shape;
  }
  const std::string status = row["status"] ? row["status"].text() : "ok";
  stored.is_right = status != "mismatch" && status != "error";
  stored.is_unchecked_edit = row["edited_kernel"] && !row["comparisons"];
  return stored;
}

}  // namespace

std::string fusion_of(size_t layers) { return formatted("{}:", std::max<size_t>(layers, 1)); }

StoredReport read_stored_report(const Path& path) {
  try {
    const Json document = read_json_file(path);
    const Field report(document);
    if (!report["format_version"])
      throw Error("is no report of convrun", "Make one with bench --json.");
    if (report["format_version"].integer({1, INT32_MAX}) > kNewestReport)
      throw report["format_version"].error("is from a newer convrun", "Make the report again.");
    StoredReport stored{report["device"]["name"].text(), {}, {}};
    for (const Field& layer : report["layers"].items()) {
      if (!layer["time_us"]) continue;
      stored.layers.push_back(stored_row(layer, layer["fused"] ? layer["fused"].items().size() : 1,
                                         layer["inputs"].one_or_more().front()));
    }
    for (const Field& network :
         report["networks"] ? report["networks"].items() : std::vector<Field>()) {
      if (network["time_us"])
        stored.networks.push_back(stored_row(network, network["layers"].int32(), network["input"]));
    }
    return stored;
  } catch (const Error& error) {
    throw error.in(path.string());
  }
}

}  // namespace convrun
