#pragma once

// The map: a list of steps, each of which computes an element from the same element of its sources.
// Sources broadcast as in NumPy. A config's layer has one step, and fusion makes the list longer.
// Each step keeps its own types and rounding, so an 8-bit chain equals its layers run one by one.

#include <variant>
#include <vector>

#include "ops/map/activation.h"
#include "ops/signature.h"

namespace convrun {

enum class Arithmetic { add, sub, mul, div, minimum, maximum, pow, squared_difference };

struct Binary {
  Arithmetic arithmetic = Arithmetic::add;
  Activation clamp;
};

enum class Stage { scale, fixed_point, floating };
inline const Names<Stage> kStageNames{
    {"scale", Stage::scale}, {"fixed_point", Stage::fixed_point}, {"float", Stage::floating}};

// int32 down to 8 or 16 bits. Each list has one value, or one for each channel.
struct Requantize {
  Stage stage = Stage::fixed_point;
  std::vector<int32_t> bias{0};
  std::vector<double> multiplier;
  std::vector<int32_t> shift{0};
  int32_t offset = 0;
  IntegerRange bounds;
};

// These two are described fully by the quantization of their tensors.
struct Quantize {};
struct Dequantize {};

// Of stored values. A float loses its fraction and saturates at int32, and an integer then wraps.
struct Cast {};

// Gives an int32 of 1 or 0.
enum class Relation { equal, not_equal, less, less_equal, greater, greater_equal };
struct Compare {
  Relation relation = Relation::equal;
};

// The second input where the first is not 0, and else the third.
struct Select {};

// Of floats, along the last axis. Only fusion makes this step, which is how a norm becomes one map.
struct RowMean {};

using MapFunction = std::variant<Activation, Binary, Quantize, Dequantize, Requantize, Cast,
                                 Compare, Select, RowMean>;

// One of the layer's inputs, of the map's constants, or of its earlier steps.
struct Source {
  enum class Kind { input, constant, step };
  Kind kind = Kind::input;
  size_t index = 0;

  bool operator==(const Source&) const = default;
};

struct MapStep : Signature {
  MapFunction function;
  std::vector<Source> sources;  // one for each of its inputs

  // Null for other functions.
  template <typename Described>
  [[nodiscard]] const Described* as() const {
    return std::get_if<Described>(&function);
  }
};

// The last step's result is the layer's output. All give its shape, but for a RowMean and what
// follows from that alone, which have one element in each row.
struct Map {
  std::vector<MapStep> steps;
  std::vector<Tensor> constants = {};
  std::vector<size_t> side_steps = {};  // those that give the layer's side outputs
};

// It reads the signature's inputs in their order.
MapStep step_of(const Signature& signature, MapFunction function);

// `inputs` says where in `map` each input of `later` comes from.
void append_steps(Map& map, const Map& later, const std::vector<Source>& inputs);

// For any, a kernel must hold whole rows, which no convolution's does.
int64_t row_means_in(const Map& map);

// Whether a constant that broadcasts to a tensor of that rank varies along no other axis.
bool is_by_channel(const Tensor& constant, size_t rank, size_t channel_axis);

}  // namespace convrun
