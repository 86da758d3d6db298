#include "engine/cache_folder.h"

#include <cstdlib>

namespace convrun {

Path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"CONVRUN_CACHE_DIR", ""}, std::pair{"XDG_CACHE_HOME", "convrun"},
        std::pair{"HOME", ".cache/convrun"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return Path(value) / below;
  }
  return {};
}

std::string cache_stem(std::string_view key) {
  uint64_t hash = 0xCBF29CE484222325U;  // FNV-1a
  for (const char letter : key) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3U;
  return formatted("{:016x}", hash);
}

}  // namespace convrun
