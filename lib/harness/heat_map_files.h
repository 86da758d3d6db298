#pragma once

#include <string>

#include "harness/result.h"
#include "io/file_claims.h"

namespace convrun {

// The files of --diff-image. The first map gets the very name, and further ones their stems after
// it. Where a run is one of several, its `item` goes between.
class HeatMapFiles {
 public:
  explicit HeatMapFiles(Path asked_for, std::string item = {})
      : asked_for_(std::move(asked_for)), item_(std::move(item)) {}

  void write(const std::string& stem, const Tensor& pixels, FileClaims& claims,
             LayerResult& result);

 private:
  Path asked_for_;
  std::string item_;
  std::string first_stem_;
};

// Removes what earlier runs wrote for this --diff-image, which each file says of itself, unless
// the run reads it. With `lists_all_inputs`, the file of that very name goes whoever wrote it.
void remove_heat_maps(const Path& asked_for, const FileClaims& claims, bool lists_all_inputs);

// As a PNG file that is small enough to go into a page a thousand times.
std::string heat_map_thumbnail(const Tensor& pixels);

}  // namespace convrun
