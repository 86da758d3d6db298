#pragma once

// A network written out as a config: for `import`, and for the settings that change a config.

#include "config/config_batch.h"
#include "models/network.h"

namespace convrun {

// As network.json has it. `files` gets the tensors that it names.
Json layer_config(const Network& network, const ModelLayer& layer, HeldTensors& files);

// One input's part of that.
Json& input_in(Json& config, size_t place);

// As add_document().
void add_as_config(Batch& batch, const Path& path, const Network& network,
                   const ConfigChanges& changes);

// Adds to an error the value that its key has in the layer's config.
Error with_stated_value(const Error& error, const ModelLayer& layer);

}  // namespace convrun
