#include "harness/heat_map_files.h"

#include <algorithm>

#include "compare/heat_map.h"
#include "core/integers.h"
#include "io/image_file.h"
#include "io/tensor_file.h"

namespace convrun {
namespace {

std::string comment_for(const Path& asked_for) {
  return formatted("A heat map of convrun's --diff-image \"{}\"", asked_for.filename().string());
}

bool has_comment(const Path& path, const std::string& comment) {
  try {
    return as_text(InputFile(path).read(512)).find(comment) != std::string_view::npos;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void HeatMapFiles::write(const std::string& stem, const Tensor& pixels, FileClaims& claims,
                         LayerResult& result) {
  if (first_stem_.empty()) first_stem_ = stem;
  const Path first = item_.empty() ? asked_for_ : heat_map_path(asked_for_, item_);
  const Path path = stem == first_stem_ ? first : heat_map_path(first, stem);
  check_output_name(path);
  claims.claim(path, "the heat map of " + stem);
  write_png(path, pixels, comment_for(asked_for_));
  result.notes.push_back(formatted("the heat map is {}.", path.string()));
}

void remove_heat_maps(const Path& asked_for, const FileClaims& claims, bool lists_all_inputs) {
  if (asked_for.empty()) return;
  std::error_code code;
  const std::string start = asked_for.stem().string();
  for (const auto& entry :
       std::filesystem::directory_iterator(asked_for.parent_path() / ".", code)) {
    const Path& path = entry.path();
    if (!path.filename().string().starts_with(start) || !entry.is_regular_file(code)) continue;
    const bool is_forfeit =
        lists_all_inputs && path.filename() == asked_for.filename() && extension_of(path) == ".png";
    // Through a link, which stays.
    if ((is_forfeit || has_comment(path, comment_for(asked_for))) && !claims.is_read(path))
      std::filesystem::remove(resolved(path), code);
  }
}

std::string heat_map_thumbnail(const Tensor& pixels) {
  constexpr int64_t kLongestSide = 96;
  const Shape& shape = pixels.shape();
  const int64_t tall = ceil_div(shape[0], kLongestSide);
  const int64_t wide = ceil_div(shape[1], kLongestSide);
  Tensor small(DType::uint8, {ceil_div(shape[0], tall), ceil_div(shape[1], wide), 3});
  // The hottest of each block, so that no error is lost.
  for (int64_t i = 0; i < pixels.size(); ++i) {
    const int64_t pixel = i / 3;
    const int64_t block = pixel / shape[1] / tall * small.shape()[1] + pixel % shape[1] / wide;
    const int64_t at = 3 * block + i % 3;
    small.set(at, std::max(small.at(at), pixels.at(i)));
  }
  return encode_png(small);
}

}  // namespace convrun
