#pragma once

#include <string_view>
#include <vector>

#include "config/batch.h"
#include "config/tensor_reader.h"
#include "ops/requests.h"

namespace convrun {

// One layer's JSON while its op reads it.
class LayerReader {
 public:
  // `produced` holds the outputs of the earlier layers that this one takes.
  LayerReader(Field layer, const Path& folder, std::vector<TensorInfo> produced,
              const HeldTensors* held = nullptr);

  // Reads and validates the whole layer.
  LoadedLayer read() &&;

  Field operator[](std::string_view key) const { return layer_[key]; }
  TensorReader& tensors() { return tensors_; }
  void note(std::string text) { loaded_.notes.push_back(std::move(text)); }

  // The keys of all layers, and these. With "inputs" among them, "input" is none.
  void allow_keys(std::vector<std::string_view> own) const;
  // The keys of all layers but the input. `spatial_rank` is 0 for an op that has none.
  [[nodiscard]] Request start_request(size_t spatial_rank) const;
  // The input's type, where that is known without opening a file.
  [[nodiscard]] std::optional<DType> stated_input_dtype() const;
  // Adds the input to the loaded layer and the request. `image` holds the defaults for an image.
  void read_input(Request& request, ImageOptions image = {}, DType default_dtype = DType::float32);
  // Adds each of `inputs` to the loaded layer, and the first to the request.
  std::vector<TensorInfo> read_inputs(Request& request);

 private:
  TensorInfo read_operand(const Field& field, const TensorRole& role);
  void read_files();

  Field layer_;
  LoadedLayer loaded_;
  TensorReader tensors_;
  std::vector<TensorInfo> produced_;
  size_t next_produced_ = 0;
};

// Whether a layer's input, present or not, is an earlier layer's output.
bool is_produced(const Field& input);

// The readers of the ops.
Layer read_convolution(LayerReader& reader, ConvolutionKind kind, size_t spatial_rank);
Layer read_activation_layer(LayerReader& reader);
Layer read_requantize(LayerReader& reader);
Layer read_quantize(LayerReader& reader);
Layer read_dequantize(LayerReader& reader);
Layer read_binary(LayerReader& reader, Arithmetic arithmetic);
Layer read_pooling(LayerReader& reader, Reduction reduction);
Layer read_mean(LayerReader& reader);
Layer read_softmax(LayerReader& reader);
Layer read_concat(LayerReader& reader);
Layer read_pad(LayerReader& reader);
Layer read_reshape(LayerReader& reader);
Layer read_transpose(LayerReader& reader);
Layer read_depth_to_space(LayerReader& reader);
Layer read_resize(LayerReader& reader);

}  // namespace convrun
