#pragma once

#include <vector>

#include "io/file_claims.h"
#include "report/record.h"

namespace convrun {

struct ReportOptions {
  bool json = false;
  bool quiet = false;
  bool strict = false;
  Path csv, junit, html, markdown;
  Path heat_map;  // --diff-image
};

// The files that describe a run. However it ends, none goes on describing an earlier one, and none
// replaces an input.
class ReportFiles {
 public:
  explicit ReportFiles(const ReportOptions& options);

  // Before anything is read, since a large model may get the process killed.
  void withdraw_earlier() const;
  // Takes the files that `claims` allows, and throws for any other. Until write(), they say that
  // the run has not finished. Without `lists_all_inputs`, any binary file may be an input.
  void claim(FileClaims& claims, bool lists_all_inputs);

  // Returns the failures. If nothing was claimed, the inputs are unknown, and so only files that
  // convrun wrote as reports are replaced.
  std::vector<Error> write(const Record& record);
  // In place of all the above, for a command that is refused before it reads anything.
  void write_refusal(const Error& error);
  // Not to pipes, and only as far as that works.
  void write_again(const Record& record) const;

  struct File {
    std::string flag;
    Path path;
    std::string (*format)(const Record&);
  };

 private:
  std::vector<File> files_;
  Path heat_map_;
  bool was_claimed_ = false;
};

}  // namespace convrun
