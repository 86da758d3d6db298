// `inspect` of a tensor file, a picture or a sound.

#include <algorithm>
#include <cmath>

#include "commands.h"
#include "exit_status.h"
#include "io/tensor_file.h"
#include "report/json_values.h"
#include "report/terminal.h"

namespace convrun {
namespace {

// The first four are of the finite elements.
struct Statistics {
  double min = NAN, max = NAN, mean = NAN, deviation = NAN;
  int64_t zeros = 0, nans = 0, infinities = 0;
};

Statistics statistics_of(const Tensor& tensor, const Tensor& remainder) {
  const auto at = [&](int64_t i) {
    return tensor.at(i) + (remainder.empty() ? 0 : remainder.at(i));
  };
  Statistics found;
  double sum = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = at(i);
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? found.nans : found.infinities);
      continue;
    }
    found.min = std::fmin(found.min, value);
    found.max = std::fmax(found.max, value);
    found.zeros += value == 0 ? 1 : 0;
    sum += value;
  }
  const auto finite = static_cast<double>(tensor.size() - found.nans - found.infinities);
  if (finite == 0) return found;
  found.mean = sum / finite;
  double squares = 0;
  for (int64_t i = 0; i < tensor.size(); ++i)
    squares += std::isfinite(at(i)) ? std::pow(at(i) - found.mean, 2) : 0;
  found.deviation = std::sqrt(squares / finite);
  return found;
}

JsonObject describe_tensor(const Path& path, TensorHint hint, bool prints) {
  constexpr int64_t kValuesShown = 8;
  Tensor remainder;
  std::string code;
  hint.remainder = &remainder;
  hint.stored_code = &code;
  const Tensor tensor = read_tensor_file(path, hint);
  const std::string dtype =
      code.empty() ? std::string(name_of(tensor.dtype())) : name_of_code(code);
  const Statistics found = statistics_of(tensor, remainder);
  if (prints) {
    std::vector<std::string> first;
    for (int64_t i = 0; i < std::min(tensor.size(), kValuesShown); ++i)
      first.push_back(formatted("{:.6g}", tensor.at(i)));
    if (tensor.size() > kValuesShown) first.emplace_back("...");
    print_paragraph(formatted("{}: {}{}, {}", path.string(), dtype, to_string(tensor.shape()),
                              counted(tensor.size(), "element")));
    print_paragraph(formatted("  min {:.10g}, max {:.10g}, mean {:.6g}, std {:.6g}", found.min,
                              found.max, found.mean, found.deviation));
    print_paragraph(
        formatted("  {} ({:.1f}%), {} NaN, {} infinite", counted(found.zeros, "zero"),
                  100 * static_cast<double>(found.zeros) / static_cast<double>(tensor.size()),
                  found.nans, found.infinities));
    print_paragraph("  values: " + join(first));
  }
  return {{"shape", tensor.shape()},
          {"dtype", dtype},
          {"elements", tensor.size()},
          {"min", json_number(found.min)},
          {"max", json_number(found.max)},
          {"mean", json_number(found.mean)},
          {"std", json_number(found.deviation)},
          {"zeros", found.zeros},
          {"nan", found.nans},
          {"inf", found.infinities}};
}

}  // namespace

int inspect_tensors(const Path& path, const RawFormat& raw, bool json) {
  if (is_raw_file(path) && raw.dtype.empty())
    throw Error("missing: a raw file does not say what it holds", "Give it.").at("--dtype");
  const TensorHint hint = raw_hint(raw, {}, path);
  JsonObject report{{"format_version", 1}, {"version", CONVRUN_VERSION}, {"file", path.string()}};
  const std::vector<std::string> keys =
      is_archive(path) ? keys_in(path) : std::vector<std::string>();
  int status = kExitOk;
  if (keys.size() < 2) report.update(describe_tensor(path, hint, !json));
  for (const std::string& key : keys) {
    if (keys.size() == 1) {
      report["key"] = key;
      break;
    }
    JsonObject& entry = report["tensors"].emplace_back(JsonObject{{"key", key}});
    try {
      entry.update(describe_tensor(with_key(path, key), hint, !json));
    } catch (const Error& error) {
      print_error(error);
      entry["error"] = error.what();
      status = exit_status(error);
    }
  }
  if (json) print_line(json_text(report));
  return status;
}

}  // namespace convrun
