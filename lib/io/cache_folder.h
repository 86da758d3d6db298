#pragma once

#include <string>
#include <string_view>

#include "io/files.h"

namespace convrun {

// $XDG_CACHE_HOME, else ~/.cache. Empty without a home.
Path user_cache_folder();

// CONVRUN_CACHE_DIR, else $XDG_CACHE_HOME/convrun, else ~/.cache/convrun. Empty without a home.
Path cache_folder();

// Creates it if need be, and says whether files can be made in it.
bool make_writable_folder(const Path& folder);

// A short file stem for a key. It is the same in every release, and entries hold their whole key.
std::string cache_stem(std::string_view key);

}  // namespace convrun
