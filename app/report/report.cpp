#include "report/report.h"

#include <algorithm>

#include "exit_status.h"
#include "report/formats.h"
#include "report/terminal.h"

namespace convrun {
namespace {

void refuse_file_of_run(const Path& path, const std::vector<LayerResult>& results) {
  std::error_code code;
  if (!std::filesystem::is_regular_file(path, code)) return;
  for (const LayerResult& result : results) {
    bool is_used = is_same_file(path, result.source) || is_same_file(path, result.output_file);
    for (const Comparison& comparison : result.comparisons) {
      is_used = is_used || is_same_file(path, comparison.against);
    }
    if (!is_used) continue;
    throw Error(formatted("is a file of {}", result.name), "Write the report somewhere else.")
        .in(path.string());
  }
}

}  // namespace

Report::Report(ReportOptions options, Columns columns, std::optional<DeviceInfo> device,
               std::vector<std::string> names)
    : options_(std::move(options)),
      device_(std::move(device)),
      names_(std::move(names)),
      table_(columns, device_, names_) {
  show_next();
}

void Report::show_next() const {
  if (results_.size() >= names_.size()) return;
  show_progress(std::ssize(results_), std::ssize(names_), names_[results_.size()]);
}

void Report::add(LayerResult result) {
  // A sweep, or a fault that a network's layers share, would repeat these.
  const auto is_news = [this](const std::string& message) { return said_.insert(message).second; };
  for (const std::string& note : result.notes) {
    if (is_news(result.source + note)) print_note(note, result.name);
  }
  const bool has_only_an_error = names_.size() == 1 && result.error && !result.output;
  if (!options_.json && !has_only_an_error) table_.print(result);
  if (result.error && is_news(result.error->what())) print_error(*result.error);
  results_.push_back(std::move(result));
  show_next();
}

int Report::finish() {
  clear_progress();
  if (options_.json) {
    print_line(as_json(results_, device_));
  } else {
    table_.print_summary(results_, std::ssize(names_));
  }
  int status = kExitOk;
  for (const LayerResult& result : results_) status = std::max(status, exit_status(result));
  for (const auto& [path, form] :
       {std::pair{options_.csv, &as_csv}, std::pair{options_.junit, &as_junit}}) {
    try {
      if (path.empty()) continue;
      refuse_file_of_run(path, results_);
      write_file(path, form(results_));
    } catch (const Error& error) {
      print_error(error);
      status = std::max(status, exit_status(error));
    }
  }
  return status;
}

}  // namespace convrun
