#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/batch.h"
#include "config/overrides.h"
#include "config/tensor_reader.h"

namespace convrun {

inline constexpr int kConfigVersion = 1;

struct ConfigChanges {
  std::vector<Setting> settings;
  std::vector<std::vector<Setting>> sweep{{}};  // each combination is a copy of the config
  Path input_file;
};

// Adds the layers of a config, or of standard input for "-". A config that cannot be read becomes
// an entry that fails when it is loaded, so that a batch carries on.
void add_config(Batch& batch, const Path& path, const ConfigChanges& changes);

// The same for a config that is in memory, with some of its tensors.
void add_document(Batch& batch, const Path& path, const Json& document,
                  const ConfigChanges& changes, const std::shared_ptr<const HeldTensors>& held);

// An entry that fails with this error.
void add_unreadable(Batch& batch, const Path& path, const Error& error);

}  // namespace convrun
