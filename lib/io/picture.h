#pragma once

#include <string>
#include <vector>

#include "config/batch.h"
#include "core/tensor.h"
#include "io/files.h"

namespace convrun {

inline bool is_picture(const Path& path) { return extension_of(path) == ".png"; }

// Any tensor as [height, width, channels], with its batch and depth stacked along the height.
Tensor as_rows_of_pixels(const Tensor& tensor, size_t channel_axis);

// Pixels for write_png: an image for 1, 3 or 4 channels, and otherwise a grid of feature maps.
Tensor draw_picture(const Tensor& tensor, const Layer& layer, const PictureOptions& options,
                    std::vector<std::string>& notes);

}  // namespace convrun
