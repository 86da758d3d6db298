#include "opencl/drivers.h"

#include <dlfcn.h>
#include <sys/resource.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/text.h"

namespace convrun {
namespace {

namespace fs = std::filesystem;

std::string variable_or(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

std::string library_in(const fs::path& vendor_file) {
  std::string library;
  std::getline(std::ifstream(vendor_file), library);
  return library;
}

// As the loader finds them. OCL_ICD_VENDORS names a folder, one vendor file, or a library.
std::set<std::string> installed_libraries() {
  const fs::path usual = variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path vendors = variable_or("OCL_ICD_VENDORS", usual);
  std::error_code code;
  if (vendors.extension() == ".icd")
    return {library_in(fs::exists(usual / vendors, code) ? usual / vendors : vendors)};
  if (fs::is_regular_file(vendors, code)) return {vendors};
  std::set<std::string> libraries;
  for (const fs::path& file : fs::directory_iterator(vendors, code)) {
    if (file.extension() == ".icd") libraries.insert(library_in(file));
  }
  return libraries;
}

}  // namespace

std::vector<std::string> drivers_that_fail() {
  std::vector<std::string> failures;
  for (const std::string& library : installed_libraries()) {
    // Drivers cannot bear being closed.
    if (library.empty() || ::dlopen(library.c_str(), RTLD_LAZY) != nullptr) continue;
    failures.push_back(
        formatted("the driver {} is installed, but fails to load ({})", library, ::dlerror()));
  }
  return failures;
}

std::string driver_remedy(const std::string& usual) {
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return usual;
  return "Raise the limit on memory (ulimit -v or -d), which a driver may need a GB of. " + usual;
}

}  // namespace convrun
