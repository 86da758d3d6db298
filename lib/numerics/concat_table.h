#pragma once

#include "numerics/byte_mapping.h"

namespace convrun {

// What one input of a concat becomes.
ByteTable concat_table(const Layer& layer, size_t input);

}  // namespace convrun
