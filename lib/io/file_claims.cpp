#include "io/file_claims.h"

#include <sys/stat.h>

#include <algorithm>

namespace convrun {
namespace {

// Its path, and its inode if it exists: on some file systems X.npy is x.npy.
std::vector<std::string> identities_of(const Path& path) {
  std::vector<std::string> identities{resolved(path).string()};
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) {
    identities.push_back(formatted("inode {} {}", status.st_dev, status.st_ino));
  }
  return identities;
}

}  // namespace

void FileClaims::will_feed(const Path& path, size_t layer) {
  if (path.empty()) return;
  for (const std::string& identity : identities_of(path == "-" ? "/dev/stdin" : path)) {
    size_t& first = first_readers_.emplace(identity, layer).first->second;
    first = std::min(first, layer);
  }
}

void FileClaims::claim(const Path& path, const std::string& writer, size_t layer) {
  std::error_code code;
  // A pipe or a device takes any number of writers.
  if (path.empty() || std::filesystem::is_other(path, code)) return;
  const std::vector<std::string> identities = identities_of(path);
  for (const std::string& identity : identities) {
    const auto reader = first_readers_.find(identity);
    if (reader == first_readers_.end() || reader->second > layer) continue;
    throw Error(formatted("{} would write over a file that this run reads", writer),
                "Write it somewhere else.")
        .in(path.string());
  }
  const std::string& first = writers_.emplace(identities.front(), writer).first->second;
  if (first == writer) return;
  throw Error(formatted("{} and {} would both write it", first, writer), "Give each its own file.")
      .in(path.string());
}

}  // namespace convrun
