#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/files.h"

namespace convrun {

// Built programs on disk, for many processes at once. Nothing here fails: an entry that is damaged,
// or cannot be written, costs only a build.
class ProgramCache {
 public:
  // `cache` is the cache folder, or empty to keep nothing.
  explicit ProgramCache(const Path& cache) : folder_(cache.empty() ? cache : cache / "programs") {}

  [[nodiscard]] bool is_writable() const;

  // The key is all that the binary depends on.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void save(std::string_view key, std::string_view binary) const;

 private:
  [[nodiscard]] Path path_of(std::string_view key) const;

  Path folder_;
};

}  // namespace convrun
