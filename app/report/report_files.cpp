#include "report/report_files.h"

#include <algorithm>

#include "harness/heat_map_files.h"
#include "report/formats.h"

namespace convrun {
namespace {

// Not a pipe or a device, nor a name for standard output.
bool is_plain_file(const Path& path) {
  std::error_code code;
  const std::string text = path.string();
  const bool names_stream =
      text.starts_with("/dev/std") || text.starts_with("/dev/fd/") || text.starts_with("/proc/");
  return !names_stream && std::filesystem::is_regular_file(path, code);
}

std::string start_of(const Path& path) {
  try {
    return std::string(as_text(InputFile(path).read(4096)));
  } catch (const Error&) {
    return {};
  }
}

bool holds_binary_data(const Path& path) {
  return is_plain_file(path) &&
         std::ranges::any_of(start_of(path), [](unsigned char byte) { return byte < '\t'; });
}

// Each format has convrun's own words within these first bytes.
bool may_be_an_input(const ReportFiles::File& file) {
  constexpr size_t kFixedStart = 64;
  if (file.path == "-") return true;
  if (!is_plain_file(file.path)) return false;
  // GitHub makes an empty file for a job's summary.
  std::error_code code;
  return !std::filesystem::is_empty(file.path, code) &&
         !start_of(file.path).starts_with(file.format({}).substr(0, kFixedStart));
}

void write_if_possible(const ReportFiles::File& file, const Record& record) {
  try {
    write_file(file.path, file.format(record));
  } catch (const Error&) {
    // That is for ReportFiles::write() to report.
  }
}

Record unfinished_run() {
  Record record;
  record.errors.emplace_back("the run did not finish", "It was stopped, or is still going.",
                             Fault::device);
  return record;
}

}  // namespace

ReportFiles::ReportFiles(const ReportOptions& options)
    : files_{{"--csv", options.csv, as_csv},
             {"--junit", options.junit, as_junit},
             {"--html", options.html, as_html},
             {"--markdown", options.markdown, as_markdown}},
      heat_map_(options.heat_map) {
  std::erase_if(files_, [](const File& file) { return file.path.empty(); });
}

void ReportFiles::withdraw_earlier() const {
  for (const File& file : files_) {
    if (is_plain_file(file.path) && !may_be_an_input(file))
      write_if_possible(file, unfinished_run());
  }
}

void ReportFiles::claim(FileClaims& claims, bool lists_all_inputs) {
  was_claimed_ = true;
  std::optional<Error> refusal;
  std::erase_if(files_, [&](const File& file) {
    try {
      if (!lists_all_inputs && holds_binary_data(file.path)) claims.will_read(file.path);
      claims.claim(file.path, file.flag);
      return false;
    } catch (const Error& error) {
      refusal = refusal.value_or(error);
      return true;
    }
  });
  remove_heat_maps(heat_map_, claims, lists_all_inputs);
  if (refusal) throw Error(*refusal);
  write_again(unfinished_run());
}

void ReportFiles::write_again(const Record& record) const {
  for (const File& file : files_) {
    if (is_plain_file(file.path) || !is_there(file.path)) write_if_possible(file, record);
  }
}

void ReportFiles::write_refusal(const Error& error) {
  Record refusal;
  refusal.errors.push_back(error);
  write(refusal);
}

std::vector<Error> ReportFiles::write(const Record& record) {
  if (!was_claimed_) {
    std::erase_if(files_, may_be_an_input);
    remove_heat_maps(heat_map_, {}, /*lists_all_inputs=*/false);
  }
  std::vector<Error> failures;
  for (const File& file : files_) {
    try {
      write_file(file.path, file.format(record));
    } catch (const Error& error) {
      failures.push_back(error);
    }
  }
  return failures;
}

}  // namespace convrun
