#include "variants/common/elementwise.h"

#include <cmath>
#include <numeric>

#include "core/integers.h"
#include "numerics/conventions.h"
#include "variants/common/epilogue.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

// Each has a column of constants.
constexpr int64_t kMostSlots = int64_t{1} << 24;

// Element i takes the parameters of channel i / run % channels.
struct Period {
  int64_t run = 1;
  int64_t channels = 1;
};

// Repeats a slope along the axes between its own, which makes it periodic.
Period spread_slope(Tensor& slope, const Shape& shape) {
  Shape spread = slope.shape();
  const auto varies = [](int64_t size) { return size > 1; };
  const auto first = std::find_if(spread.begin(), spread.end(), varies) - spread.begin();
  const auto end = spread.rend() - std::find_if(spread.rbegin(), spread.rend(), varies);
  if (first >= end) return {};
  std::copy(shape.begin() + first, shape.begin() + end, spread.begin() + first);
  if (element_count(spread) > kMostSlots) {
    throw Error("varies over more than 2^24 cells, which no kernel takes",
                "Use --device reference.")
        .at("activation.slope");
  }
  slope = slope.broadcast(spread);
  return {strides_of(shape)[end - 1], slope.size()};
}

Period make_periodic(MapStep& layer) {
  const Shape& shape = layer.output.shape;
  auto* activation = std::get_if<Activation>(&layer.function);
  if (activation != nullptr && !activation->slope.empty())
    return spread_slope(activation->slope, shape);
  if (!std::holds_alternative<Requantize>(layer.function)) return {};
  const int64_t channels = EpiloguePlan(layer).channels();
  return {channels == 1 ? 1 : strides_of(shape)[layer.channel_axis], channels};
}

// The channel of each lane of each slot.
std::vector<int64_t> slot_channels(Period period, int64_t lanes) {
  std::vector<int64_t> order(period.run == 1 ? std::lcm(period.channels, lanes)
                                             : period.channels * lanes);
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    order[i] = period.run == 1 ? i % period.channels : i / lanes;
  }
  return order;
}

// A PReLU has one table for each distinct slope.
PlacedEpilogue place_tables(Plan& plan, const MapStep& layer, const std::vector<int64_t>& order) {
  const auto* activation = std::get_if<Activation>(&layer.function);
  const Tensor slope = activation != nullptr ? activation->slope : Tensor();
  const ByteMapping mapping(layer);
  std::vector<int32_t> starts;
  std::vector<uint8_t> tables;
  std::map<uint64_t, int32_t> start_by_slope;
  for (const int64_t channel : order) {
    const double value = slope.empty() ? 0 : slope.at(channel);
    const auto [entry, is_new] =
        start_by_slope.emplace(std::bit_cast<uint64_t>(value), tables.size());
    if (is_new) {
      if (tables.size() >= 1U << 30U) {
        throw Error("an 8-bit PReLU has more than 2^22 distinct slopes", "Quantize the slopes.");
      }
      const ByteTable table = mapping.table(value);
      tables.insert(tables.end(), table.begin(), table.end());
    }
    starts.push_back(entry->second);
  }
  Bytes bytes = bytes_of<int32_t>(starts);
  const Bytes table_bytes = bytes_of<uint8_t>(tables);
  bytes.insert(bytes.end(), table_bytes.begin(), table_bytes.end());
  Epilogue argument{};
  argument.row_length = static_cast<int>(starts.size());
  return {plan.add_constant(std::move(bytes)), argument};
}

PlacedEpilogue place_quantize(Plan& plan, const MapStep& layer, Elementwise& argument) {
  const Quantization quantization = layer.output.quantization;
  const int exponent = std::ilogb(quantization.scale);
  argument.prescale = std::ldexp(1.0F, -exponent);
  argument.scale = std::ldexp(quantization.scale, -exponent);
  argument.reciprocal = 1 / argument.scale;
  const IntegerRange range = range_of(layer.output.dtype);
  return {plan.add_constant(Bytes(1)),
          {0, 0, quantization.zero_point, wrap32(range.low), wrap32(range.high), 0}};
}

}  // namespace

void add_elementwise(Plan& plan, const MapStep& layer, const DeviceInfo& device, BufferRef input,
                     int64_t repeats) {
  MapStep periodic = layer;
  const Period period = make_periodic(periodic);
  const DType from = layer.input().dtype;
  int64_t lanes = 16 / std::max(size_of(from), size_of(layer.output.dtype));
  if (period.run > 1 && period.run % lanes != 0) lanes = 1;
  // Vectors repeat the constants, unless the channels fill them evenly.
  const bool repeats_constants = period.run > 1 || period.channels % lanes != 0;
  if (repeats_constants && period.channels > kMostSlots / 256) lanes = 1;
  const std::vector<int64_t> order = slot_channels(period, lanes);

  Program program = typed_program("portable/elementwise.cl", Layer(layer, Map()), lanes);
  program.define("REPEATS", repeats);
  program.define("SLOTTED", period.channels > 1 ? 1 : 0);
  Elementwise argument{};
  argument.size = layer.output.size();
  argument.run = std::max<int64_t>(period.run / lanes, 1);
  argument.slots = std::ssize(order) / lanes;
  PlacedEpilogue placed{};
  if (is_8bit(from) && is_8bit(layer.output.dtype)) {
    program.define("LOOKUP", 1);
    placed = place_tables(plan, periodic, order);
  } else if (std::holds_alternative<Quantize>(layer.function)) {
    program.define("QUANTIZE", 1);
    program.define("TIES_TO_EVEN", ties_to_even(layer.rounding) ? 1 : 0);
    program.define("CORRECTIONS", layer.rounding == Rounding::xnnpack ? 0 : 2);
    placed = place_quantize(plan, layer, argument);
  } else if (std::holds_alternative<Dequantize>(layer.function)) {
    program.define("DEQUANTIZE", 1);
    argument.input_flip = centring_of(layer.input()).flip;
    argument.input_zero = centring_of(layer.input()).zero;
    argument.scale = layer.input().quantization.scale;
    placed.constants = plan.add_constant(Bytes(1));
  } else {
    const EpiloguePlan epilogue(periodic);
    epilogue.define_in(program);
    placed = epilogue.place(plan, order);
  }
  plan.launches.push_back(launch_items(
      program, "elementwise", ceil_div(argument.size, lanes * repeats), device,
      {input, placed.constants, kOutput, by_value(argument), by_value(placed.argument)}));
}

}  // namespace convrun
