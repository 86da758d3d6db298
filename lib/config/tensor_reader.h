#pragma once

#include <map>
#include <optional>
#include <vector>

#include "config/batch.h"
#include "config/field.h"
#include "io/image_input.h"

namespace convrun {

// Of random data that has no seed of its own.
inline constexpr uint64_t kInputSeed = 1;
inline constexpr uint64_t kWeightSeed = 2;
inline constexpr uint64_t kBiasSeed = 3;
inline constexpr uint64_t kSlopeSeed = 4;

// What a tensor's place in the layer says of it.
struct TensorRole {
  DType default_dtype = DType::float32;  // where neither the config nor a file names one
  uint64_t default_seed = 0;
  std::vector<std::string_view> extra_keys;
  std::optional<Shape> default_shape;  // of a raw file
  std::optional<ImageOptions> image;   // the defaults, where an image is welcome
  int64_t most_elements = kMaxExtent;
};

// Tensors in memory that stand in for the files of these names, as a model's weights do.
using HeldTensors = std::map<std::string, Tensor>;

// A tensor that has been read and checked, or whose random data is yet to be made.
struct TensorSource {
  TensorInfo info;
  std::function<Tensor()> get;
};

// Reads the tensors of one layer, and records in `loaded` what was made up.
class TensorReader {
 public:
  TensorReader(Path folder, LoadedLayer& loaded, const HeldTensors* held = nullptr)
      : folder_(std::move(folder)), loaded_(loaded), held_(held) {}

  // Relative to the config.
  [[nodiscard]] Path path(const Field& field) const;
  Tensor tensor(const Field& field, const TensorRole& role) { return source(field, role).get(); }
  TensorSource source(const Field& field, const TensorRole& role);
  // These two take a number, a list, or a tensor.
  std::vector<double> numbers(const Field& field, DType default_dtype = DType::float32);
  std::vector<int32_t> integers(const Field& field);

 private:
  Tensor from_file(const Field& field, const TensorRole& role);
  Tensor from_image(const Field& field, const Path& file, ImageOptions options);
  Tensor from_sound(const Field& field, const Path& file, const TensorRole& role);

  Path folder_;
  LoadedLayer& loaded_;
  const HeldTensors* held_;
};

// The path of a tensor that is given as a path or as {"file": ...}.
Field file_of(const Field& tensor);

std::optional<DType> read_dtype(const Field& tensor);
Shape read_shape(const Field& field);
float checked_scale(const Field& field, double scale);
// From the tensor's `scale` and `zero_point`, over what it has already.
Quantization read_quantization(const Field& tensor, Quantization quantization = {});
// `mean` and `std`, of an image or a picture.
void read_normalization(const Field& tensor, std::vector<float>& mean,
                        std::vector<float>& deviation);

}  // namespace convrun
