#include "io/cache_folder.h"

#include <unistd.h>

#include <cstdlib>

namespace convrun {
namespace {

Path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

Path below(const Path& folder, std::string_view name) {
  return folder.empty() ? folder : folder / name;
}

}  // namespace

Path user_cache_folder() {
  const Path named = path_in("XDG_CACHE_HOME");
  return named.empty() ? below(path_in("HOME"), ".cache") : named;
}

Path cache_folder() {
  const Path named = path_in("CONVRUN_CACHE_DIR");
  return named.empty() ? below(user_cache_folder(), "convrun") : named;
}

bool make_writable_folder(const Path& folder) {
  std::error_code code;
  std::filesystem::create_directories(folder, code);
  return !code && ::access(folder.c_str(), W_OK | X_OK) == 0;
}

std::string cache_stem(std::string_view key) {
  uint64_t hash = 0xCBF29CE484222325U;  // FNV-1a
  for (const char letter : key) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3U;
  return formatted("{:016x}", hash);
}

}  // namespace convrun
