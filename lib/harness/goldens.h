#pragma once

// Finding, reading and updating a layer's goldens.

#include <string>
#include <vector>

#include "harness/compared_tensor.h"
#include "harness/outputs.h"

namespace convrun {

// Every file of that stem, as .npy or raw.
std::vector<Path> goldens_in(const Path& folder, const std::string& stem);
// The entry's own or those of --expect, and its files in --expect-dir.
std::vector<Path> goldens_of(const Entry& entry, const std::string& stem,
                             const OutputOptions& options);
// The tensors and pictures below --expect-dir that are no golden of these stems, and no input.
std::vector<Path> unused_goldens(const std::vector<std::string>& stems, const Path& folder,
                                 const FileClaims& claims);

void require_golden(const Path& path);
ComparedTensor read_golden(const Path& path, const Layer& layer);

// The layer's golden in the folder, as the layer would give it. Empty where there is none, or it
// cannot take the output's place. `order` is as Entry::file_order.
Tensor golden_as_output(const Path& folder, const std::string& stem, const TensorInfo& output,
                        const std::vector<size_t>& order);

// Rewrites those that differ, unless the result is a mismatch already, and lists them in it.
void update_goldens(const std::vector<Path>& paths, const Layer& layer, const Tensor& output,
                    LayerResult& result);

}  // namespace convrun
