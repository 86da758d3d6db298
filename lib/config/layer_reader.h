#pragma once

#include <string_view>
#include <vector>

#include "config/batch.h"
#include "config/tensor_reader.h"
#include "ops/request.h"

namespace convrun {

// One layer's JSON while its op reads it.
class LayerReader {
 public:
  // `produced` holds the outputs of the earlier layers that this one takes.
  LayerReader(Field layer, const Path& folder, std::vector<TensorInfo> produced,
              bool is_first = true, const HeldTensors* held = nullptr);

  // Reads and validates the whole layer.
  LoadedLayer read() &&;

  Field operator[](std::string_view key) const { return layer_[key]; }
  TensorReader& tensors() { return tensors_; }
  // Unless it is empty.
  void note(std::string text) {
    if (!text.empty()) loaded_.notes.push_back(std::move(text));
  }

  // The keys of all layers, and these. With "inputs" among them, "input" is none.
  void allow_keys(std::vector<std::string_view> own) const;
  // The keys of all layers but the input. `spatial_rank` is 0 for an op that has none.
  [[nodiscard]] Request start_request(size_t spatial_rank) const;
  // The input's type, where that is known without opening a file.
  [[nodiscard]] std::optional<DType> stated_input_dtype() const;
  // Adds the input to the loaded layer and the request. `image` holds the defaults for an image.
  void read_input(Request& request, ImageOptions image = {}, DType default_dtype = DType::float32);
  // All of those in turn. With "inputs" among the keys, it reads that list.
  Request read_request(std::vector<std::string_view> keys, size_t spatial_rank = 0);
  // Where the layout does not give the spatial rank, a list of sizes does, or else the input.
  Request read_spatial_request(std::vector<std::string_view> keys, const Field& sizes);
  // The channels, unless "axis" names another.
  [[nodiscard]] int64_t read_axis(const Request& request) const;

 private:
  void read_inputs(Request& request);
  TensorInfo read_operand(const Field& field, const TensorRole& role);
  void read_files();

  Field layer_;
  LoadedLayer loaded_;
  TensorReader tensors_;
  std::vector<TensorInfo> produced_;
  bool is_first_;  // of its config
  size_t next_produced_ = 0;
};

// Whether a layer's input, present or not, is an earlier layer's output.
bool is_produced(const Field& input);

}  // namespace convrun
