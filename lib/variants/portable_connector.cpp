// One small kernel for each family of connectors. Only the element type is compiled in.

#include <bit>
#include <set>

#include "common/connector_arguments.h"
#include "core/integers.h"
#include "numerics/average_rule.h"
#include "numerics/concat_table.h"
#include "numerics/conventions.h"
#include "numerics/resize_taps.h"
#include "numerics/softmax_rule.h"
#include "variants/common/cost.h"
#include "variants/common/map_launch.h"
#include "variants/common/program.h"
#include "variants/variant.h"

namespace convrun {
namespace {

static_assert(static_cast<int>(Border::reflect) == BORDER_REFLECT &&
              static_cast<int>(Border::symmetric) == BORDER_SYMMETRIC &&
              static_cast<int>(Border::edge) == BORDER_EDGE);

BufferRef input_at(size_t index) { return {BufferRef::Role::input, index}; }

// Joins neighbours that both tensors cross in one run, which saves a division for each element.
std::vector<WalkAxis> merged(const std::vector<WalkAxis>& axes) {
  const auto is_plain = [](const WalkAxis& axis) {
    return axis.before == 0 && axis.extent == axis.size;
  };
  std::vector<WalkAxis> result{{1, 0, 0, 0, 1}};
  for (const WalkAxis& axis : axes) {
    if (axis.size == 1 && is_plain(axis)) continue;
    WalkAxis& last = result.back();
    if (last.size == 1 && is_plain(last)) {
      last = axis;
    } else if (is_plain(last) && is_plain(axis) &&
               last.first_stride == axis.size * axis.first_stride &&
               last.second_stride == axis.size * axis.second_stride) {
      const int64_t size = last.size * axis.size;
      last = {size, axis.first_stride, axis.second_stride, 0, size};
    } else {
      result.push_back(axis);
    }
  }
  return result;
}

std::vector<WalkAxis> walk_over(const Shape& shape, const Shape& first, const Shape& second) {
  std::vector<WalkAxis> axes;
  for (size_t i = 0; i < shape.size(); ++i) {
    axes.push_back({shape[i], first[i], second[i], 0, shape[i]});
  }
  return axes;
}

// For each divisor that a window can have: it, and the least key of a sum for each higher byte.
std::vector<int64_t> average_thresholds(const Window& pooling, const Layer& layer) {
  std::set<int64_t> counts{1};
  for (const PoolAxis& axis : pooling.axes) {
    std::set<int64_t> products;
    for (int64_t position = 0; position < axis.output; ++position) {
      const int64_t taps = axis.taps_on(axis.counted, position);
      for (const int64_t count : counts) products.insert(count * taps);
    }
    counts = std::move(products);
  }
  const AverageRule rule(layer);
  const auto sum_of = [&](int64_t key) -> double {
    if (!rule.sums_reals()) return static_cast<double>(key);
    return std::copysign(std::bit_cast<float>(wrap32(std::abs(key))), key);
  };
  std::vector<int64_t> rows;
  for (const int64_t count : counts) {
    rows.push_back(count);
    const int64_t limit = rule.sums_reals() ? std::bit_cast<int32_t>(kInfinity) : 255 * count;
    int64_t low = -limit;
    for (int64_t level = 1; level < 256; ++level) {
      for (int64_t high = limit + 1; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (rule(sum_of(middle), count) >= range_of(layer.output.dtype).low + level) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      rows.push_back(low);
    }
  }
  return rows;
}

class Planner {
 public:
  Planner(const Layer& layer, const DeviceInfo& device) : layer_(layer), device_(device) {}

  Plan take() && { return std::move(plan_); }

  void add(const Copy& copy) {
    for (const CopyPiece& piece : copy.pieces) {
      std::vector<WalkAxis> axes = walk_over(piece.shape, piece.from.strides, piece.to.strides);
      gather(piece.input, axes, piece.to.offset, {});
    }
  }

  void add(const Sample& sample) {
    std::visit([&](const auto& function) { add(function); }, sample.function);
  }

  void add(const Reduce& reduce) {
    const Groups& groups = reduce.groups;
    if (const auto* softmax = reduce.as<Softmax>()) return add(*softmax, groups);
    const auto axis_of = [](int64_t size, bool reduced) {
      return PoolAxis{{size, reduced ? 1 : size, reduced ? size : 1}, {0, size - 1}};
    };
    const std::array axes{axis_of(groups.major, true), axis_of(groups.middle, false),
                          axis_of(groups.minor, true)};
    add(Window{{groups.outer, axes, groups.inner}, Reduction::average, {}});
  }

  void add(const Pad& pad) {
    const Shape& input = layer_.input().shape;
    const Shape& output = layer_.output.shape;
    std::vector<WalkAxis> axes = walk_over(output, strides_of(input), strides_of(output));
    for (size_t i = 0; i < axes.size(); ++i) {
      axes[i].before = pad.before[i];
      axes[i].extent = input[i];
    }
    gather(0, axes, 0, pad);
  }

  void add(const Map& /*map*/) { add_map(plan_, layer_, own_buffers(layer_), device_); }

  void add(const Window& pooling) {
    Windows windows = windows_of(pooling, [](const PoolAxis& axis, size_t /*index*/) {
      return WindowAxis{wrap32(axis.input),       wrap32(axis.output),      wrap32(axis.kernel),
                        wrap32(axis.stride),      wrap32(axis.dilation),    wrap32(axis.pad),
                        wrap32(axis.counted.low), wrap32(axis.counted.high)};
    });
    windows.choice = pooling.reduction == Reduction::max ? 0 : 1;
    windows.low = pooling.clamp.a;
    windows.high = pooling.clamp.b;
    std::vector<int64_t> thresholds{0};
    bool sums_reals = false;
    if (has_bytes()) {
      const Quantization input = layer_.input().quantization;
      const IntegerRange bounds = clamp_bounds(layer_, pooling.clamp);
      windows.zero = centring_of(layer_.input()).zero;
      windows.scale = input.scale;
      windows.low = static_cast<float>(bounds.low - input.zero_point);
      windows.high = static_cast<float>(bounds.high - input.zero_point);
      if (windows.choice != 0) thresholds = average_thresholds(pooling, layer_);
      sums_reals = windows.choice != 0 && AverageRule(layer_).sums_reals();
    }
    Program program = program_of("pool");
    program.define("SUMS_REALS", sums_reals ? 1 : 0);
    launch(program, "pool", windows.size,
           {kInput, plan_.add_constant(thresholds), kOutput, by_value(windows)});
  }

  void add(const Resize& resize) {
    std::vector<int32_t> cells;
    std::vector<float> weights;
    Windows windows = windows_of(resize, [&](const ResizeAxis& axis, size_t index) {
      const ResizeTaps taps = resize_taps(layer_, index);
      cells.insert(cells.end(), taps.cells.begin(), taps.cells.end());
      weights.insert(weights.end(), taps.weights.begin(), taps.weights.end());
      return WindowAxis{wrap32(axis.input), wrap32(axis.output), wrap32(taps.count), 0, 0, 0, 0, 0};
    });
    windows.choice = resizes_in_integers(layer_) ? 1 : 0;
    windows.low = static_cast<float>(resize.fill.at(0) + windows.flip);
    launch(program_of("resize"), "resize", windows.size,
           {kInput, plan_.add_constant(cells), plan_.add_constant(weights), kOutput,
            by_value(windows)});
  }

  void add(const Softmax& softmax, const Groups& groups) {
    Rows rows{};
    rows.length = groups.minor;
    rows.count = layer_.output.size() / rows.length;
    rows.stride = groups.inner;
    rows.flip = centring_of(layer_.output).flip;
    rows.output_zero = centring_of(layer_.output).zero;
    rows.beta = softmax.beta;
    Bytes powers(sizeof(int32_t));
    if (has_bytes()) {
      const SoftmaxRule rule(layer_);
      powers = bytes_of<int32_t>(rule.powers());
      rows.gain = rule.is_fixed_point() ? 0 : rule.gain();
    }
    launch(program_of("softmax"), "softmax", rows.count,
           {kInput, plan_.add_constant(powers), kOutput, by_value(rows)});
  }

 private:
  [[nodiscard]] bool has_bytes() const { return is_8bit(layer_.output.dtype); }

  [[nodiscard]] Program program_of(const std::string& kernel) const {
    return typed_program("portable/" + kernel + ".cl", layer_, 1);
  }

  void launch(const Program& program, const std::string& kernel, int64_t items,
              std::vector<Argument> arguments) {
    plan_.launches.push_back(launch_items(program, kernel, items, device_, std::move(arguments)));
  }

  template <typename SpatialAxis, typename Convert>
  Windows windows_of(const Volume<SpatialAxis>& volume, const Convert& convert) const {
    Windows windows{};
    windows.size = layer_.output.size();
    windows.inner = volume.inner;
    windows.z = convert(volume.axes[0], 0);
    windows.y = convert(volume.axes[1], 1);
    windows.x = convert(volume.axes[2], 2);
    windows.flip = centring_of(layer_.input()).flip;
    return windows;
  }

  void gather(size_t input, const std::vector<WalkAxis>& walk_axes, int64_t start, const Pad& pad) {
    const std::vector<WalkAxis> axes = merged(walk_axes);
    Walk walk{1, start, wrap32(std::ssize(axes)), static_cast<int>(pad.border), 0, 0};
    for (const WalkAxis& axis : axes) walk.size *= axis.size;
    const int size = size_of(layer_.output.dtype);
    Bytes constants = pad.fill.empty() ? Bytes(size) : bytes_of(pad.fill.bytes());
    if (has_bytes()) {
      for (const uint8_t byte : concat_table(layer_, input)) constants.push_back(std::byte{byte});
    }
    Program program = program_of("gather");
    for (const char* side : {"INPUT", "OUTPUT"}) {
      program.define(side, size == 1 ? "BYTE" : size == 2 ? "INT16" : "INT32");
    }
    launch(program, "gather", walk.size,
           {input_at(input), plan_.add_constant(axes), plan_.add_constant(constants), kOutput,
            by_value(walk)});
  }

  const Layer& layer_;
  const DeviceInfo& device_;
  Plan plan_;
};

template <typename Described>
concept Connector = requires(Planner planner, Described operation) {
  planner.add(operation);
};

class PortableConnector : public Variant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_connector"; }
  [[nodiscard]] std::vector<DType> types() const override {
    return {DType::float32, DType::float16, DType::uint8, DType::int8, DType::int16, DType::int32};
  }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    const auto serves = []<typename Described>(const Described&) { return Connector<Described>; };
    const bool is_unary = layer.map() != nullptr && !has_arithmetic(*layer.map());
    if (std::visit(serves, layer.operation) && !is_unary) return {};
    return "it computes only the layers between convolutions, such as add, pooling and reshape";
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    return {{Tuning(), moving_us(byte_count(layer), device)}};
  }

  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    return layer.map() != nullptr;
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& /*tuning*/) const override {
    Planner planner(layer, device);
    std::visit(
        [&]<typename Described>(const Described& operation) {
          if constexpr (Connector<Described>) planner.add(operation);
        },
        layer.operation);
    return std::move(planner).take();
  }
};

}  // namespace

const Variant& portable_connector() {
  static const PortableConnector variant;
  return variant;
}

}  // namespace convrun
