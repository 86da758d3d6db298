#include "io/file_claims.h"

#include <sys/stat.h>

#include <algorithm>

namespace convrun {
namespace {

constexpr size_t kNever = SIZE_MAX;

// Its path, and its inode if it exists: on some file systems X.npy is x.npy.
std::vector<std::string> identities_of(const Path& path) {
  std::vector<std::string> identities{resolved(path).string()};
  struct stat status {};
  if (::stat(without_key(path).c_str(), &status) == 0) {
    identities.push_back(formatted("inode {} {}", status.st_dev, status.st_ino));
  }
  return identities;
}

}  // namespace

void FileClaims::will_read(const Path& path, size_t turn) {
  if (path.empty()) return;
  for (const std::string& identity : identities_of(absolute_input(path))) {
    size_t& first = first_reads_.emplace(identity, turn).first->second;
    first = std::min(first, turn);
  }
}

size_t FileClaims::first_read(const std::vector<std::string>& identities) const {
  size_t first = kNever;
  for (const std::string& identity : identities) {
    const auto read = first_reads_.find(identity);
    if (read != first_reads_.end()) first = std::min(first, read->second);
  }
  return first;
}

bool FileClaims::is_read(const Path& path) const {
  return first_read(identities_of(path)) != kNever;
}

bool FileClaims::claim(const Path& path, const std::string& writer, size_t turn) {
  if (path == "-")
    throw Error("standard output carries the report", "Name a file or a pipe.").in("-");
  std::error_code code;
  // A pipe or a device takes any number of writers.
  if (path.empty() || std::filesystem::is_other(path, code)) return false;
  const std::vector<std::string> identities = identities_of(path);
  const size_t read = first_read(identities);
  if (read != kNever && read <= turn) {
    throw Error(formatted("{} would write over a file that this run reads", writer),
                "Write it somewhere else.")
        .in(path.string());
  }
  // Each key of an archive may have a writer of its own.
  std::map<std::string, std::string>& writers = writers_[identities.front()];
  const std::string key = key_of(path);
  const auto rival = std::ranges::find_if(writers, [&](const auto& other) {
    return other.second != writer && (key.empty() || other.first.empty() || other.first == key);
  });
  if (rival == writers.end()) {
    writers[key] = writer;
    return read != kNever;
  }
  const std::string& first = rival->second;
  throw Error(formatted("{} and {} would both write it", first, writer), "Give each its own file.")
      .in(path.string());
}

}  // namespace convrun
