#include "harness/heat_map_files.h"

#include "compare/heat_map.h"
#include "io/image_file.h"
#include "io/tensor_file.h"

namespace convrun {

void HeatMapFiles::write(const std::string& stem, const Tensor& pixels, FileClaims& claims,
                         LayerResult& result) {
  if (first_stem_.empty()) first_stem_ = stem;
  const Path path = stem == first_stem_ ? asked_for_ : heat_map_path(asked_for_, stem);
  check_output_name(path);
  claims.claim(path, "the heat map of " + stem);
  write_png(path, pixels);
  result.notes.push_back(formatted("the heat map is {}.", path.string()));
}

}  // namespace convrun
