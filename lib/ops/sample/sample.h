#pragma once

// The sample: along each axis, an output cell reads input cells that no stride leads to.

#include <variant>

#include "core/names.h"
#include "core/tensor.h"
#include "ops/volume.h"

namespace convrun {

enum class Border { constant, reflect, symmetric, edge };
inline const Names<Border> kBorderNames{{"constant", Border::constant},
                                        {"reflect", Border::reflect},
                                        {"symmetric", Border::symmetric},
                                        {"edge", Border::edge}};

struct Pad {
  Shape before;  // negative amounts crop
  Border border = Border::constant;
  Tensor fill;  // one element
};

enum class Interpolation { nearest, linear, cubic };
inline const Names<Interpolation> kInterpolationNames{{"nearest", Interpolation::nearest},
                                                      {"linear", Interpolation::linear},
                                                      {"bilinear", Interpolation::linear},
                                                      {"cubic", Interpolation::cubic}};

// Where an output cell lies in the input. Most of these names and the next are ONNX's.
enum class Coordinates {
  half_pixel,
  pytorch,
  symmetric,
  align_corners,
  asymmetric,
  centres,
  corner_centres,
  crop
};
inline const Names<Coordinates> kCoordinateNames{
    {"half_pixel", Coordinates::half_pixel},
    {"pytorch_half_pixel", Coordinates::pytorch},
    {"half_pixel_symmetric", Coordinates::symmetric},
    {"align_corners", Coordinates::align_corners},
    {"asymmetric", Coordinates::asymmetric},
    {"tf_half_pixel_for_nn", Coordinates::centres},
    {"tf_half_pixel_align_corners", Coordinates::corner_centres},
    {"tf_crop_and_resize", Coordinates::crop}};

enum class Nearest { prefer_floor, prefer_ceil, floor, ceil, by_scale };
inline const Names<Nearest> kNearestNames{{"round_prefer_floor", Nearest::prefer_floor},
                                          {"round_prefer_ceil", Nearest::prefer_ceil},
                                          {"floor", Nearest::floor},
                                          {"ceil", Nearest::ceil},
                                          {"ceil_if_shrinking", Nearest::by_scale}};

struct ResizeAxis {
  int64_t input = 1;
  int64_t output = 1;
  float scale = 0;  // 0 where the sizes give it
  // The crop, as fractions of the input.
  float start = 0;
  float end = 1;
};

struct Resize : Volume<ResizeAxis> {
  Interpolation interpolation = Interpolation::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Nearest nearest = Nearest::prefer_floor;
  float cubic_a = -0.75F;
  bool exclude_outside = false;
  Tensor fill;  // one element, for a crop that leaves the input
};

struct Sample {
  std::variant<Pad, Resize> function;

  // Null for other functions.
  template <typename Described>
  [[nodiscard]] const Described* as() const {
    return std::get_if<Described>(&function);
  }
};

}  // namespace convrun
