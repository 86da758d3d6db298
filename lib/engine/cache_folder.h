#pragma once

#include <string>
#include <string_view>

#include "io/files.h"

namespace convrun {

// CONVRUN_CACHE_DIR, else $XDG_CACHE_HOME/convrun, else ~/.cache/convrun. Empty without a home.
Path cache_folder();

// A short file stem for a key. It is the same in every release, and entries hold their whole key.
std::string cache_stem(std::string_view key);

}  // namespace convrun
