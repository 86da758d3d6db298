#pragma once

#include <string>
#include <vector>

#include "core/tensor_info.h"
#include "io/files.h"
#include "ops/rounding.h"

namespace convrun {

inline bool is_sound_file(const Path& path) { return extension_of(path) == ".wav"; }

struct Sound {
  Tensor samples;  // float32 [frames, channels], from -1 to 1
  int rate = 0;
};

// Errors leave it to the caller to name the file.
Sound read_sound_file(const Path& path);

// Into an input's type and shape, where sizes below 1 are open. Channels are mixed down to one,
// and the end is cut or padded with silence, where it needs that. Notes say what was done.
Tensor sound_to_tensor(const Sound& sound, const TensorInfo& input, bool channels_first,
                       Rounding rounding, std::vector<std::string>& notes);

}  // namespace convrun
