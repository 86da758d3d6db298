#include "opencl/pocl.h"

#include <cstdlib>
#include <string>

#include "io/cache_folder.h"

namespace convrun {
namespace {

// Its compiler ends the process when a write fails.
bool has_room(const Path& folder) {
  constexpr uintmax_t kEnoughBytes = 32 << 20;
  std::error_code code;
  return std::filesystem::space(folder, code).available >= kEnoughBytes;
}

}  // namespace

void configure_pocl() {
  // Otherwise each kernel is compiled twice: for its launch, and for the binary that is cached.
  ::setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*replace=*/0);

  // PoCL lists no device unless it can write to its cache. Without a home, it uses /tmp.
  const Path home = user_cache_folder();
  if (std::getenv("POCL_CACHE_DIR") != nullptr || home.empty()) return;
  const Path usual = home / "pocl" / "kcache";
  if (make_writable_folder(usual) && has_room(usual)) return;
  std::error_code code;
  static std::string spare = std::filesystem::temp_directory_path(code) / "convrun-pocl-XXXXXX";
  if (code || ::mkdtemp(spare.data()) == nullptr) return;
  ::setenv("POCL_CACHE_DIR", spare.c_str(), /*replace=*/0);
  std::atexit([] {
    std::error_code ignored;
    std::filesystem::remove_all(spare, ignored);
  });
}

}  // namespace convrun
