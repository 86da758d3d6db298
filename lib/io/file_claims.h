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

  // Throws if the file is read by that turn, or has another writer than this, such as "--csv".
  // Says whether a later turn reads it.
  bool claim(const Path& path, const std::string& writer, size_t turn = SIZE_MAX);

  [[nodiscard]] bool is_read(const Path& path) const;

 private:
  [[nodiscard]] size_t first_read(const std::vector<std::string>& identities) const;

  std::map<std::string, size_t> first_reads_;  // by each identity of a file
  std::map<std::string, std::map<std::string, std::string>>
      writers_;  // by its path, and then by key
};

}  // namespace convrun
