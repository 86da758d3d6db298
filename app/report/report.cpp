#include "report/report.h"

#include <algorithm>
#include <utility>

#include "exit_status.h"
#include "models/model.h"
#include "report/formats.h"
#include "report/terminal.h"

namespace convrun {

void claim_reports(const ReportOptions& options, FileClaims& claims) {
  claims.claim(options.csv, "--csv");
  claims.claim(options.junit, "--junit");
}

Report::Report(ReportOptions options, Columns columns, std::optional<DeviceInfo> device,
               std::vector<std::string> names)
    : options_(std::move(options)),
      device_(std::move(device)),
      names_(std::move(names)),
      table_(columns, device_, names_) {
  show_next();
}

void Report::show_next() const {
  if (layers_done_ >= names_.size()) return;
  show_progress(static_cast<int64_t>(layers_done_), std::ssize(names_), names_[layers_done_]);
}

void Report::add(LayerResult result) {
  // A sweep, or a fault that a network's layers share, would repeat these.
  const auto is_news = [this](const std::string& message) { return said_.insert(message).second; };
  for (const std::string& note : result.notes) {
    if (is_news(result.source + note)) print_note(note, result.name);
  }
  if (!results_.empty() && results_.back().source != result.source) print_rows();
  const LayerResult& added = results_.emplace_back(std::move(result));
  layers_done_ += added.counted_layers;
  if (!is_model_file(added.source)) print_rows();
  if (added.error && is_news(added.error->what())) print_error(*added.error);
  show_next();
}

void Report::add(NetworkResult result) {
  print_rows();  // a sweep's copies of a model each have their own shares
  for (const std::string& note : result.notes) print_note(note, result.name);
  if (result.error) print_error(*result.error);
  networks_->push_back(std::move(result));
}

void Report::print_rows() {
  const auto waiting = std::span(results_).subspan(std::exchange(printed_, results_.size()));
  if (options_.json || waiting.empty()) return;
  if (names_.size() == 1 && waiting.front().error && !waiting.front().output) return;
  double total_us = 0;
  for (const LayerResult& result : waiting) total_us += result.timing.median;
  if (is_model_file(waiting.front().source)) table_.show_shares(total_us);
  for (const LayerResult& result : waiting) table_.print(result);
}

// In a network, every layer after a wrong one is wrong too.
void Report::name_first_mismatch() const {
  const auto first = std::ranges::find(results_, Status::mismatch, &LayerResult::status);
  if (first == results_.end() || results_.size() < 2) return;
  const std::string line = formatted(
      "the first that differs is {}{}", first->name,
      first->tensor.empty() ? "" : formatted(", which gives the model's \"{}\"", first->tensor));
  if (options_.json) {
    print_note(line + ".");
  } else {
    print_line(printable(line));
  }
}

int Report::finish() {
  clear_progress();
  print_rows();
  if (options_.json) {
    print_line(as_json(results_, networks_, device_));
  } else {
    table_.print_summary(results_, std::ssize(names_));
  }
  name_first_mismatch();
  int status = kExitOk;
  const std::vector<NetworkResult> networks = networks_.value_or(std::vector<NetworkResult>());
  for (const NetworkResult& network : networks) {
    if (!options_.json) print_line(line_for(network));
    status = std::max(status, exit_status(network));
  }
  for (const LayerResult& result : results_) status = std::max(status, exit_status(result));
  for (const Path* path : {&options_.csv, &options_.junit}) {
    try {
      if (path->empty()) continue;
      write_file(*path, path == &options_.csv ? as_csv(results_) : as_junit(results_, networks));
    } catch (const Error& error) {
      print_error(error);
      status = std::max(status, exit_status(error));
    }
  }
  return status;
}

}  // namespace convrun
