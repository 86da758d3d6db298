#include "report/report.h"

#include <algorithm>
#include <utility>

#include "exit_status.h"
#include "models/model.h"
#include "report/formats.h"
#include "report/summary.h"
#include "report/terminal.h"

namespace convrun {

int Report::of(const ReportOptions& options, const std::function<void(Report&)>& work) {
  if (options.quiet) keep_quiet();
  Report report(options);
  report.files_.withdraw_earlier();
  try {
    work(report);
    report.apply_strictness();
  } catch (const std::exception&) {
    report.add(current_error());
  }
  return report.finish();
}

void Report::start(Agenda agenda) {
  record_.agenda = std::move(agenda);
  if (!options_.json) table_.emplace(record_.agenda, output_width());
  show_next();
}

void Report::show_next() const {
  const std::vector<std::string>& names = record_.agenda.names;
  if (layers_done_ >= names.size()) return;
  show_progress(static_cast<int64_t>(layers_done_), std::ssize(names), names[layers_done_]);
}

void Report::add(LayerResult result) {
  // A sweep, or a fault that a network's layers share, would repeat these.
  const auto is_news = [this](const std::string& message) { return said_.insert(message).second; };
  for (const std::string& note : result.notes) {
    if (is_news(result.source + note)) print_note(note, result.name);
  }
  std::vector<LayerResult>& layers = record_.layers;
  if (!layers.empty() && layers.back().source != result.source) print_rows();
  const LayerResult& added = layers.emplace_back(std::move(result));
  layers_done_ += added.counted_layers;
  if (!is_model_file(added.source)) print_rows();
  if (added.error && is_news(added.error->what())) print_error(*added.error);
  for (const Error& error : added.further_errors) {
    if (is_news(error.what())) print_error(error);
  }
  show_next();
}

void Report::add(NetworkResult result) {
  print_rows();  // a sweep's copies of a model each have their own shares
  for (const std::string& note : result.notes) print_note(note, result.name);
  if (result.error) print_error(*result.error);
  record_.networks.push_back(std::move(result));
}

void Report::add(const Error& error) {
  print_rows();
  print_error(error);
  record_.errors.push_back(error);
}

void Report::print_rows() {
  const auto waiting =
      std::span(record_.layers).subspan(std::exchange(printed_, record_.layers.size()));
  if (!table_ || waiting.empty()) return;
  if (record_.agenda.names.size() == 1 && waiting.front().error && !waiting.front().output) return;
  double total_us = 0;
  for (const LayerResult& result : waiting) total_us += result.timing.median;
  if (is_model_file(waiting.front().source)) table_->show_shares(total_us);
  for (const LayerResult& result : waiting) {
    const bool is_the_answer = !result.top.empty() && record_.agenda.noun != "file";
    if (!options_.quiet || result.status() != Status::ok || is_the_answer) table_->print(result);
  }
}

void Report::apply_strictness() {
  if (!options_.strict || !record_.agenda.owes_comparison) return;
  const std::vector<LayerResult>& layers = record_.layers;
  const auto guessed = std::ranges::find_if(
      layers, [](const LayerResult& layer) { return layer.was_judged() && layer.follows_skip; });
  if (guessed != layers.end()) {
    throw Error(formatted("{} was compared, but depends on a skipped operator", guessed->name),
                "Give that operator's real output, or stop before it.")
        .at("--strict");
  }
  if (std::ranges::none_of(layers, &LayerResult::was_judged) &&
      record_.exit_status() < kExitBadInput) {
    throw Error("no output was compared",
                record_.agenda.columns == Columns::plan
                    ? "A dry run compares nothing."
                    : R"(Add --check, or a golden: "expect", --expect or --expect-dir.)")
        .at("--strict");
  }
}

int Report::finish() {
  clear_progress();
  print_rows();
  // One that fails changes the verdict, which the others must then tell.
  if (const std::vector<Error> failures = files_.write(record_); !failures.empty()) {
    for (const Error& failure : failures) add(failure);
    files_.write_again(record_);
  }
  if (table_) table_->print_ending(record_);
  if (options_.json) {
    print_line(as_json(record_));
    if (record_.first_mismatch() != nullptr && !summary_lines(record_).empty())
      print_note(summary_lines(record_).back() + ".");
  }
  return record_.exit_status();
}

}  // namespace convrun
