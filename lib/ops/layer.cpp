#include "ops/layer.h"

namespace convrun {

double operation_count(const Layer& layer) {
  const Convolution* conv = layer.convolution();
  if (conv == nullptr) return static_cast<double>(layer.output.size());
  const int64_t pixels =
      conv->kind == ConvolutionKind::transposed ? conv->input_pixels() : conv->output_pixels();
  return 2 * static_cast<double>(conv->batch * pixels) * static_cast<double>(conv->weights.size());
}

double byte_count(const Layer& layer) {
  int64_t bytes = layer.output.byte_size();
  for (const TensorInfo& input : layer.inputs) bytes += input.byte_size();
  if (const Convolution* conv = layer.convolution()) bytes += std::ssize(conv->weights.bytes());
  return static_cast<double>(bytes);
}

}  // namespace convrun
