#include "commands.h"
#include "compare/diagnosis.h"
#include "compare/heat_map.h"
#include "config/overrides.h"
#include "file_pairs.h"
#include "harness/compared_tensor.h"
#include "report/terminal.h"

namespace convrun {
namespace {

std::pair<ComparedTensor, ComparedTensor> read_pair(const FilePair& pair,
                                                    const CompareArguments& arguments) {
  if (pair.actual.empty() || pair.expected.empty()) {
    throw Error(formatted("has no partner in {}",
                          (pair.actual.empty() ? arguments.actual : arguments.expected).string()),
                "Each tensor needs one of the same stem in the other folder.")
        .in((pair.actual.empty() ? pair.expected : pair.actual).string());
  }
  if (!is_raw_file(pair.actual)) {
    const ComparedTensor actual = read_compared(pair.actual, {});
    return {actual, read_compared(pair.expected, raw_hint(arguments.raw, actual.values))};
  }
  const TensorHint hint = raw_hint(arguments.raw, {}, pair.expected);
  if (is_raw_file(pair.expected) && arguments.raw.dtype.empty()) {
    throw Error("missing: two raw files do not say what they hold",
                "Give --dtype, and --shape to get coordinates.")
        .at("--dtype");
  }
  const ComparedTensor expected = read_compared(pair.expected, hint);
  return {read_compared(pair.actual, raw_hint(arguments.raw, expected.values)), expected};
}

void compare_pair(const FilePair& pair, const CompareArguments& arguments, FileClaims& claims,
                  HeatMapFiles& heat_maps, LayerResult& result) {
  auto [left, right] = read_pair(pair, arguments);
  const Tensor& actual = left.values;
  const Tensor& expected = right.values;
  result.output = {actual.dtype(), actual.shape(), {}};
  const Tolerance tolerance = tolerance_for(arguments.tolerance, actual.dtype(), expected);
  reconcile(left, right);
  reconcile(right, left);
  Comparison comparison = compare(actual, expected, tolerance, {left.remainder, right.remainder});
  comparison.against = pair.expected.string();
  if (!comparison.passed()) comparison.causes = diagnose(actual, expected, tolerance);
  result.comparisons.push_back(comparison);
  warn_if_all_nan(actual, result);
  if (resolved(pair.actual) == resolved(pair.expected) &&
      key_of(pair.actual) == key_of(pair.expected))
    result.notes.emplace_back("warning: both sides are the same file.");

  const bool wants_file =
      !arguments.report.heat_map.empty() && !(is_folder(arguments.actual) && comparison.passed());
  const bool wants_thumbnail = !arguments.report.html.empty() && !comparison.passed();
  if (!comparison.shapes_match() || !(wants_file || wants_thumbnail)) return;
  const Tensor map =
      draw_heat_map(actual, expected, tolerance, likely_channel_axis(actual.shape()));
  if (wants_thumbnail) result.heat_map_png = heat_map_thumbnail(map);
  if (wants_file) heat_maps.write(join(split(result.name, '/'), "_"), map, claims, result);
}

void name_the_rest(const FilePairs& pairs, bool is_strict) {
  const auto phrase = [](const std::vector<Path>& files, std::string_view why) {
    return formatted("passed over {} {}, such as {}", counted(std::ssize(files), "file"), why,
                     files.front().string());
  };
  if (!pairs.no_tensors.empty()) print_note(phrase(pairs.no_tensors, "of other kinds") + ".");
  if (!pairs.lone_actual.empty())
    print_note("warning: " + phrase(pairs.lone_actual, "without a golden") + ".");
  if (pairs.lone_expected.empty()) return;
  const std::string unmet = phrase(pairs.lone_expected, "without a partner among the actual ones");
  if (is_strict) throw Error(unmet, "Add the partners, or remove those files.").at("--strict");
  print_note("warning: " + unmet + ".");
}

void compare_tensors(const CompareArguments& arguments, Report& report) {
  const FilePairs pairs = pair_files(arguments.actual, arguments.expected);
  Agenda agenda;
  agenda.subject =
      formatted("{}, against {}", arguments.actual.string(), arguments.expected.string());
  agenda.columns = Columns::comparison;
  agenda.noun = "tensor";
  FileClaims claims;
  for (const auto& [name, pair] : pairs.by_name) {
    agenda.names.push_back(name);
    claims.will_read(pair.actual);
    claims.will_read(pair.expected);
  }
  report.claim_files(claims, /*lists_all_inputs=*/true);
  report.start(std::move(agenda));
  HeatMapFiles heat_maps(arguments.report.heat_map);
  for (const auto& [name, pair] : pairs.by_name) {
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
  name_the_rest(pairs, arguments.report.strict);
}

}  // namespace

TensorHint raw_hint(const RawFormat& raw, const Tensor& other_side, const Path& file) {
  TensorHint hint;
  if (!other_side.empty()) hint = {std::nullopt, other_side.dtype(), other_side.shape()};
  try {
    if (!raw.dtype.empty()) hint.raw_dtype = dtype_names().parse(raw.dtype);
  } catch (const Error& error) {
    throw error.at("--dtype", raw.dtype);
  }
  try {
    if (!raw.shape.empty()) hint.raw_shape = parse_shape(raw.shape);
  } catch (const Error& error) {
    throw error.in("--shape");
  }
  std::error_code code;
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(file, code));
  if (!hint.raw_shape && !code && is_raw_file(file))
    hint.raw_shape = Shape{bytes / size_of(hint.raw_dtype)};
  return hint;
}

int compare_command(const CompareArguments& arguments) {
  if (extension_of(arguments.actual) == ".json" || extension_of(arguments.expected) == ".json") {
    try {
      return compare_reports(arguments);
    } catch (const Error& error) {
      ReportFiles(arguments.report).write_refusal(error);
      throw;
    }
  }
  return Report::of(arguments.report, [&](Report& report) { compare_tensors(arguments, report); });
}

}  // namespace convrun
