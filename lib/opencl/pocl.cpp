#include "opencl/pocl.h"

#include <cstdlib>
#include <string>

#include "io/cache_folder.h"

namespace convrun {
namespace {

constexpr const char* kCacheVariable = "POCL_CACHE_DIR";

// PoCL lists no device unless it can write to its own cache. Without a home, it uses /tmp.
bool lacks_cache() {
  const Path base = user_cache_folder();
  return !base.empty() && !make_writable_folder(base / "pocl" / "kcache");
}

// Empty if none can be made.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code code;
    std::string pattern = std::filesystem::temp_directory_path(code) / "convrun-pocl-XXXXXX";
    if (!code && ::mkdtemp(pattern.data()) != nullptr) path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code code;
    if (!path_.empty()) std::filesystem::remove_all(path_, code);
  }

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

Path spare_cache() {
  const Path own = cache_folder();
  if (!own.empty() && make_writable_folder(own / "pocl")) return own / "pocl";
  static const TemporaryFolder temporary;
  return temporary.path();
}

}  // namespace

void configure_pocl() {
  // Otherwise each kernel is compiled twice: for its launch, and for the binary that is cached.
  ::setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*replace=*/0);
  if (std::getenv(kCacheVariable) != nullptr || !lacks_cache()) return;
  const Path folder = spare_cache();
  if (!folder.empty()) ::setenv(kCacheVariable, folder.c_str(), /*replace=*/0);
}

}  // namespace convrun
