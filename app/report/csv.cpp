#include "report/columns.h"
#include "report/formats.h"

namespace convrun {
namespace {

// Quoted as RFC 4180 says. An apostrophe keeps spreadsheets from taking it for a formula.
std::string text_cell(std::string_view text) {
  std::string cell = printable(text);
  const size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && cell.find_first_of("=+-@") == first) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return '"' + join(split(cell, '"'), "\"\"") + '"';
}

std::string row_of(const LayerResult& result) {
  const auto measured = [&](double value) {
    return result.timing.runs > 0 ? formatted("{:.3f}", value) : "";
  };
  std::vector<std::string> cells{
      text_cell(result.name),
      text_cell(result.op),
      result.kernel,
      std::string(kStatusNames.of(result.status())),
      result.inputs.empty() ? "" : text_cell(to_string(result.inputs[0].shape)),
      result.output ? text_cell(to_string(result.output->shape)) : "",
      result.output ? std::string(name_of(result.output->dtype)) : "",
      std::to_string(result.timing.runs),
      measured(result.timing.median),
      measured(result.timing.min),
      measured(result.timing.max),
      measured(result.gflops()),
      measured(result.gbytes_per_second()),
      measured(result.compile_ms),
      measured(result.transfer_ms)};
  int64_t differing = 0;
  double max_error = 0;
  for (const Comparison& comparison : result.comparisons) {
    if (comparison.pairing) continue;
    differing =
        std::max(differing, comparison.shapes_match() ? comparison.differing : comparison.elements);
    max_error = std::max(max_error, comparison.max_absolute);
  }
  const bool was_compared = result.was_judged();
  cells.insert(
      cells.end(),
      {was_compared ? std::to_string(differing) : "",
       was_compared ? formatted("{:.9g}", max_error) : "", join(result.random_tensors, " "),
       text_cell(result.output_file), text_cell(result.error ? result.error->what() : ""),
       result.error ? "" : std::string(kEvidenceNames.of(result.evidence())),
       has_sqnr(result) ? formatted("{:.3f}", sqnr_column().value(result)) : "",
       result.top.empty() ? "" : std::to_string(result.top.front().index),
       result.top.empty() ? "" : formatted("{:.9g}", result.top.front().score),
       result.top.empty() ? "" : text_cell(result.top.front().label)});
  return join(cells, ",") + "\r\n";
}

}  // namespace

std::string as_csv(const Record& record) {
  std::string text =
      "name,op,kernel,status,input_shape,output_shape,dtype,runs,median_us,min_us,max_us,gflops,"
      "gbytes_per_s,compile_ms,transfer_ms,differing,max_abs_error,random,output_file,error,"
      "evidence,sqnr_db,top_index,top_score,top_label\r\n";
  for (const LayerResult& result : record.layers) text += row_of(result);
  for (const LayerResult& result : record.other_failures()) text += row_of(result);
  return text;
}

}  // namespace convrun
