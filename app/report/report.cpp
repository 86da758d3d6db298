#include "report/report.h"

#include <algorithm>

#include "exit_status.h"
#include "report/formats.h"
#include "report/terminal.h"

namespace convrun {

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
  for (const std::string& note : result.notes) print_note(note, result.name);
  if (!options_.json) table_.print(result);
  if (result.error) print_error(*result.error);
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
      if (!path.empty()) write_file(path, form(results_));
    } catch (const Error& error) {
      print_error(error);
      status = std::max(status, exit_status(error));
    }
  }
  return status;
}

}  // namespace convrun
