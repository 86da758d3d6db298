#include <map>

#include "commands.h"
#include "compare/diagnosis.h"
#include "compare/heat_map.h"
#include "config/overrides.h"
#include "io/tensor_file.h"

namespace convrun {
namespace {

struct Pair {
  Path actual, expected;  // one may be empty
};

bool is_folder(const Path& path) {
  std::error_code code;
  return std::filesystem::is_directory(path, code);
}

// By their stems, so that a raw dump finds its .npy golden.
std::map<std::string, Pair> pair_files(const Path& actual, const Path& expected) {
  if (is_folder(actual) != is_folder(expected)) {
    throw Error("is no folder, and the other path is one",
                "Name two files, or two folders that exist.")
        .in((is_folder(actual) ? expected : actual).string());
  }
  if (!is_folder(actual)) return {{actual.stem().string(), {actual, expected}}};
  std::map<std::string, Pair> pairs;
  for (const auto side : {&Pair::actual, &Pair::expected}) {
    const Path& folder = side == &Pair::actual ? actual : expected;
    const std::vector<Path> files = list_folder(folder, {".npy", ".bin", ".raw"});
    if (files.empty() && side == &Pair::expected) {
      throw Error("this folder has no .npy, .bin or .raw file", "Check the path.")
          .in(folder.string());
    }
    for (const Path& file : files) {
      Path& place = pairs[file.stem().string()].*side;
      if (!place.empty()) {
        throw Error(formatted("has the same stem as {}", place.string()), "Keep one of the two.")
            .in(file.string());
      }
      place = file;
    }
  }
  return pairs;
}

TensorHint raw_hint(const CompareArguments& arguments, const Tensor& other_side) {
  TensorHint hint;
  if (!other_side.empty()) hint = {std::nullopt, other_side.dtype(), other_side.shape()};
  try {
    if (!arguments.dtype.empty()) hint.raw_dtype = dtype_names().parse(arguments.dtype);
  } catch (const Error& error) {
    throw error.at("--dtype", arguments.dtype);
  }
  try {
    if (!arguments.shape.empty()) hint.raw_shape = parse_shape(arguments.shape);
  } catch (const Error& error) {
    throw error.in("--shape");
  }
  return hint;
}

std::pair<Tensor, Tensor> read_pair(const Pair& pair, const CompareArguments& arguments) {
  if (pair.actual.empty() || pair.expected.empty()) {
    throw Error(formatted("has no partner in {}",
                          (pair.actual.empty() ? arguments.actual : arguments.expected).string()),
                "Each tensor needs one of the same stem in the other folder.")
        .in((pair.actual.empty() ? pair.expected : pair.actual).string());
  }
  if (!is_raw_file(pair.actual)) {
    const Tensor actual = read_tensor_file(pair.actual, {});
    return {actual, read_tensor_file(pair.expected, raw_hint(arguments, actual))};
  }
  TensorHint hint = raw_hint(arguments, {});
  if (is_raw_file(pair.expected)) {
    if (arguments.dtype.empty()) {
      throw Error("missing: two raw files do not say what they hold",
                  "Give --dtype, and --shape to get coordinates.")
          .at("--dtype");
    }
    std::error_code code;
    const auto bytes = static_cast<int64_t>(std::filesystem::file_size(pair.expected, code));
    if (!hint.raw_shape && !code) hint.raw_shape = Shape{bytes / size_of(hint.raw_dtype)};
  }
  const Tensor expected = read_tensor_file(pair.expected, hint);
  return {read_tensor_file(pair.actual, raw_hint(arguments, expected)), expected};
}

void compare_pair(const Pair& pair, const CompareArguments& arguments, FileClaims& claims,
                  HeatMapFiles& heat_maps, LayerResult& result) {
  const auto [actual, expected] = read_pair(pair, arguments);
  result.output = {actual.dtype(), actual.shape(), {}};
  const Tolerance tolerance = tolerance_for(arguments.tolerance, actual.dtype(), expected);
  Comparison comparison = compare(actual, expected, tolerance);
  comparison.against = pair.expected.string();
  if (!comparison.passed()) comparison.causes = diagnose(actual, expected, tolerance);
  result.comparisons.push_back(comparison);

  const bool many = is_folder(arguments.actual);
  if (arguments.diff_image.empty() || !comparison.shapes_match() || (many && comparison.passed()))
    return;
  heat_maps.write(result.name,
                  draw_heat_map(actual, expected, tolerance, likely_channel_axis(actual.shape())),
                  claims, result);
}

}  // namespace

int compare_command(const CompareArguments& arguments) {
  const std::map<std::string, Pair> pairs = pair_files(arguments.actual, arguments.expected);
  std::vector<std::string> names;
  names.reserve(pairs.size());
  FileClaims claims;
  for (const auto& [name, pair] : pairs) {
    names.push_back(name);
    claims.will_read(pair.actual);
    claims.will_read(pair.expected);
  }
  claim_reports(arguments.report, claims);
  Report report(arguments.report, Columns::comparison, std::nullopt, names);
  HeatMapFiles heat_maps(arguments.diff_image);
  for (const auto& [name, pair] : pairs) {
    LayerResult result;
    result.name = name;
    result.op = "compare";
    result.source = pair.actual.string();
    try {
      compare_pair(pair, arguments, claims, heat_maps, result);
    } catch (const std::exception&) {
      result.error = current_error();
    }
    report.add(std::move(result));
  }
  return report.finish();
}

}  // namespace convrun
