#pragma once

// Finding, reading and updating a layer's goldens.

#include <string>
#include <vector>

#include "harness/outputs.h"

namespace convrun {

// The entry's own or that of --expect, and its file in --expect-dir.
std::vector<Path> goldens_of(const Entry& entry, const std::string& stem,
                             const OutputOptions& options);
// The files in --expect-dir that are named after no layer.
std::vector<Path> unused_goldens(const std::vector<std::string>& stems,
                                 const OutputOptions& options);

void require_golden(const Path& path);
Tensor read_golden(const Path& path, const Layer& layer);

// Rewrites those that differ, unless the result is a mismatch already, and lists them in it.
void update_goldens(const std::vector<Path>& paths, const Layer& layer, const Tensor& output,
                    LayerResult& result);

}  // namespace convrun
