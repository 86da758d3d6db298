// TensorFlow Lite's pools, reductions and softmax.

#include "models/tflite/operator.h"
#include "ops/reduce/mean.h"
#include "ops/reduce/softmax.h"
#include "ops/window/pool.h"

namespace convrun {
namespace {

using tflite::Code;

Operand pool(TfliteOperator& op) {
  const auto& given = op.options<tflite::Pool>();
  if (op.input(0).info.dtype == DType::int16) throw Unsupported("on int16");
  auto pooling = windowed<PoolingRequest>(given);
  pooling.reduction = op.code() == Code::MAX_POOL_2D ? Reduction::max : Reduction::average;
  pooling.kernel = per_axis({given.height(), given.width()}, 2, 1, "kernel");
  pooling.clamp = fused_activation(given.fused());
  return op.moving(pooling_op(pooling, 2));
}

Operand mean(TfliteOperator& op) {
  return op.computing(mean_op(op.input(1).integers(), op.options<tflite::Reducer>().keep_axes()),
                      {op.input(0)});
}

Operand softmax(TfliteOperator& op) {
  return op.computing(softmax_op(-1, op.options<tflite::Softmax>().beta()), {op.input(0)});
}

}  // namespace

TfliteConversions tflite_reductions() {
  return {{Code::MAX_POOL_2D, pool},
          {Code::AVERAGE_POOL_2D, pool},
          {Code::MEAN, mean},
          {Code::SOFTMAX, softmax}};
}

}  // namespace convrun
