#pragma once

#include <vector>

#include "variants/common/epilogue.h"
#include "variants/common/passes.h"
#include "variants/variant.h"

namespace convrun {

// How a kernel wants a layer's channels.
struct ChannelPacking {
  // This many neighbouring groups become one, with zero weights between them.
  int64_t merged_groups = 1;
  // Whether a group's inputs must fill whole 16-byte vectors.
  bool whole_vectors = false;
  // Whether the kernel also reads and writes channels-first tensors.
  bool any_layout = false;
};

// A convolution as kernels see it, and the launches around theirs that make it so: channels last
// unless the kernel takes any layout, and packed as asked, with an activation that the epilogue can
// apply.
class ConvolutionFrame {
 public:
  ConvolutionFrame(const Layer& layer, const DeviceInfo& device, ChannelPacking packing = {});

  [[nodiscard]] const Layer& layer() const { return seen_; }
  [[nodiscard]] const std::vector<Pass>& passes() const { return passes_; }
  [[nodiscard]] const EpiloguePlan& epilogue() const { return epilogue_; }
  [[nodiscard]] BufferRef input() const { return input_; }
  // Without one any buffer will do, since it is never read.
  [[nodiscard]] BufferRef operand() const {
    return {BufferRef::Role::input, seen_.inputs.size() - 1};
  }
  [[nodiscard]] BufferRef output() const { return output_; }
  Plan& plan() { return plan_; }

  // With its types and its epilogue defined.
  [[nodiscard]] Program program(const std::string& file, int64_t lanes) const;
  // Less its zero point. `input` counts within the packed group. Channel -1 and padding give 0.
  [[nodiscard]] double weight(int64_t channel, const Tap& tap, int64_t input) const;
  // For a kernel that multiplies bytes without taking their zero point off: what takes it out of
  // the sums of each of these channels. The kernel may have added `shift` to every byte.
  [[nodiscard]] std::vector<int64_t> zero_point_corrections(const Pass& pass,
                                                            const std::vector<int64_t>& channels,
                                                            int64_t shift = 0) const;
  // Input elements that stand for real zeros.
  BufferRef add_padding(int64_t elements);
  // What most kernels take: the input, weights, constants, output, operand, geometry and epilogue,
  // and then their own.
  [[nodiscard]] std::vector<Argument> arguments(BufferRef weights, const PlacedEpilogue& epilogue,
                                                const Geometry& geometry,
                                                std::initializer_list<Argument> own = {}) const;

  Plan finish() &&;

 private:
  const Layer& whole_;
  const DeviceInfo& device_;
  ChannelPacking packing_;
  Layer seen_;
  EpiloguePlan epilogue_;
  std::vector<Pass> passes_;
  Plan plan_;
  BufferRef input_ = kInput;
  BufferRef output_ = kOutput;
};

// The passes as a frame with this packing has them.
std::vector<Pass> packed_passes(const Layer& layer, ChannelPacking packing);

// Without an activation that the epilogue cannot apply.
Layer as_kernels_see(const Layer& layer);

// The output's type as kernels write it.
DType stored_dtype(const Layer& layer);

// The time of a whole plan, whose own launches take `kernel_us` where memory does not hold them up.
double framed_us(const Layer& layer, const DeviceInfo& device, ChannelPacking packing,
                 int64_t launches, double kernel_us);

// Of a kernel that works on whole blocks of each group's outputs.
double padded_products(const Layer& layer, int64_t block);

// Whether the frame leaves a layer's fused steps, and its views, to the kernel.
bool frame_takes_epilogue(const Layer& layer, ChannelPacking packing = {});
bool frame_takes_views(const Layer& layer, ChannelPacking packing = {});

// A variant whose kernel ends in kernels/common/epilogue.cl with an operand, and follows the
// pitches and starts of its Geometry.
class FramedVariant : public Variant {
 public:
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(is_float_or_8bit); }
  [[nodiscard]] bool takes_epilogue(const Layer& layer) const override {
    return frame_takes_epilogue(layer);
  }
  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    return frame_takes_views(layer);
  }
};

Objection needs_convolution(const Layer& layer);

}  // namespace convrun
