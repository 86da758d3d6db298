#pragma once

#include <map>
#include <string>

#include "io/files.h"

namespace convrun {

// Keeps a command from writing over a file that it reads, or over one that it has written. It is
// told of all the files to be read before any is claimed. A `turn` orders reading and writing: 0 is
// before the first layer.
class FileClaims {
 public:
  void will_read(const Path& path, size_t turn = 0);
  [[nodiscard]] bool is_read(const Path& path, size_t by_turn = SIZE_MAX) const;

  // Throws if the file is read by that turn, or has another writer than this, such as "--csv".
  void claim(const Path& path, const std::string& writer, size_t turn = SIZE_MAX);

 private:
  std::map<std::string, size_t> first_reads_;  // by each identity of a file
  std::map<Path, std::string> writers_;
};

}  // namespace convrun
