#include "variants/common/epilogue.h"

#include "core/integers.h"
#include "numerics/conventions.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

// The activation, unless the rescale applies it, and then the fused steps.
Map steps_after_rescale(const Layer& layer) {
  const Layer alone = before_epilogue(layer);
  const DType dtype = alone.output.dtype;
  Map map = layer.convolution()->epilogue;
  if (!is_float(dtype) && alone.convolution()->activation.is_clamp()) return map;
  for (MapStep& step : map.steps) {
    for (Source& source : step.sources) {
      if (source.kind == Source::Kind::step) ++source.index;
      if (source == Source()) source = {Source::Kind::step, 0};
    }
  }
  map.steps.insert(map.steps.begin(),
                   activation_after(alone, is_float(dtype) ? DType::float32 : dtype));
  return map;
}

}  // namespace

EpiloguePlan::EpiloguePlan(const Layer& layer)
    : rescale_(rescale_constants(before_epilogue(layer))),
      code_(write_steps(steps_after_rescale(layer), layer.inputs.size())) {
  const IntegerRange bounds{rescale_.bounds.low, rescale_.bounds.high};
  only_saturates_ =
      code_.text.empty() && is_8bit(layer.output.dtype) && bounds == range_of(layer.output.dtype);
  if (!rescale_.bias_uppers.empty()) code_.constants.push_back(rescale_.bias_uppers);
  if (layer.inputs.size() > 1) operand_ = layer.inputs[1].dtype;
}

void EpiloguePlan::define_in(Program& program) const {
  code_.define_in(program);
  if (!rescale_.function.empty()) program.define("RESCALE", rescale_.function);
  if (rescale_.shifts_left) program.define("SHIFTS_LEFT", 1);
  if (!rescale_.bias_uppers.empty()) program.define("WIDE_SUMS", 1);
  std::string operands;
  size_t number = 1;
  if (operand_) {
    program.define("OPERAND", storage_type(*operand_));
    operands =
        formatted("const value_{0} x{1} = widen_{0}(operand); ", storage_type(*operand_), number++);
  }
  for (size_t row = 0; row < code_.constants.size(); ++row) {
    operands +=
        formatted("const {0} x{1} = as_{0}(channels.rows[{2}]); ",
                  is_float(code_.constants[row].dtype()) ? "floatv" : "intv", number++, row);
  }
  program.define("STEP_OPERANDS", operands);
  program.define("STEP_ROWS", std::ssize(code_.constants));
  program.define("RESULT", code_.results.front());
}

PlacedEpilogue EpiloguePlan::place(Plan& plan, const std::vector<int64_t>& order,
                                   const std::vector<int64_t>& corrections) const {
  const size_t row_count = RescaleConstants::Channel().rows().size() + code_.constants.size();
  std::vector<int32_t> rows(row_count * order.size());
  for (size_t column = 0; column < order.size(); ++column) {
    if (order[column] < 0) continue;
    RescaleConstants::Channel channel = rescale_.channels[order[column]];
    const int64_t correction = corrections.empty() ? 0 : corrections[column];
    channel.bias = wrap32((channel.bias + correction) * rescale_.bias_factor);
    size_t row = 0;
    for (const int32_t value : channel.rows()) rows[row++ * order.size() + column] = value;
    for (const Tensor& constant : code_.constants)
      rows[row++ * order.size() + column] = word_of(constant, order[column]);
  }
  Bytes bytes = bytes_of<int32_t>(rows);
  bytes.insert(bytes.end(), code_.tables.begin(), code_.tables.end());
  PlacedEpilogue placed{plan.add_constant(std::move(bytes)), code_.argument};
  placed.argument.bounds = rescale_.bounds;
  placed.argument.row_length = static_cast<int>(order.size());
  return placed;
}

std::vector<int64_t> blocked_order(int64_t groups, int64_t outputs, int64_t block) {
  std::vector<int64_t> order;
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t i = 0; i < round_up(outputs, block); ++i) {
      order.push_back(i < outputs ? group * outputs + i : -1);
    }
  }
  return order;
}

}  // namespace convrun
