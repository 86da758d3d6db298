#include "opencl/program_cache.h"

#include "core/error.h"
#include "io/cache_folder.h"

namespace convrun {
namespace {

constexpr int kProgramVersion = 1;
constexpr uint64_t kLargestEntry = uint64_t{256} << 20;

// What comes before the binary. It has a checksum, since drivers crash on damaged binaries.
std::string heading(std::string_view key, std::string_view binary) {
  return formatted("convrun program {}\n{}\n{}\n{}", kProgramVersion, cache_stem(binary),
                   key.size(), key);
}

}  // namespace

Path ProgramCache::path_of(std::string_view key) const {
  return folder_ / (cache_stem(key) + ".bin");
}

bool ProgramCache::is_writable() const { return make_writable_folder(folder_); }

std::optional<std::string> ProgramCache::find(std::string_view key) const {
  std::error_code code;
  if (folder_.empty() || !std::filesystem::is_regular_file(path_of(key), code)) return std::nullopt;
  try {
    const Bytes bytes = read_file(path_of(key), kLargestEntry);
    const std::string_view entry = as_text(bytes);
    const std::string_view binary = entry.substr(std::min(heading(key, {}).size(), entry.size()));
    if (entry.starts_with(heading(key, binary))) return std::string(binary);
  } catch (const Error&) {
    // As if it were absent.
  }
  return std::nullopt;
}

void ProgramCache::save(std::string_view key, std::string_view binary) const {
  if (!is_writable()) return;
  // write_file() would write into a pipe, and publishes any other file by renaming.
  std::error_code code;
  std::filesystem::remove(path_of(key), code);
  try {
    write_file(path_of(key), heading(key, binary).append(binary));
  } catch (const Error&) {
    // The next run builds it again.
  }
}

}  // namespace convrun
