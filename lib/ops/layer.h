#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ops/convolution/convolution.h"
#include "ops/copy/copy.h"
#include "ops/lookup/lookup.h"
#include "ops/map/map.h"
#include "ops/product/product.h"
#include "ops/reduce/reduce.h"
#include "ops/sample/sample.h"
#include "ops/signature.h"
#include "ops/window/window.h"

namespace convrun {

using Operation = std::variant<Convolution, Map, Copy, Window, Reduce, Sample, Product, Lookup>;

// A validated layer: all that a kernel or the reference needs, apart from the inputs' elements.
struct Layer : Signature {
  Operation operation;
  std::vector<TensorInfo> side_outputs;  // further ones, which only fused layers have

  // Defined once, since they would take every other file long to compile.
  Layer();
  Layer(Signature signature, Operation described);
  Layer(const Layer& other);
  Layer(Layer&& other) noexcept;
  Layer& operator=(const Layer& other);
  Layer& operator=(Layer&& other) noexcept;
  ~Layer();

  // These are null for other operations.
  [[nodiscard]] const Convolution* convolution() const;
  [[nodiscard]] const Map* map() const;
  [[nodiscard]] const Copy* copy() const;
  [[nodiscard]] const Window* window() const;
  [[nodiscard]] const Reduce* reduce() const;
  [[nodiscard]] const Sample* sample() const;
  [[nodiscard]] const Product* product() const;
  [[nodiscard]] const Lookup* lookup() const;
  // Null unless it is a map of one step.
  [[nodiscard]] const MapStep* only_step() const;
};

// A map of one step.
Layer map_layer(const Signature& signature, MapFunction function);

Layer with_rounding(Layer layer, Rounding rounding);

bool has_prologue(const Layer& layer);

// An expansion is a prologue that is a 1x1 convolution, before a depthwise one.
bool has_expansion(const Layer& layer);
Layer with_expansion(Layer depthwise, const Layer& expansion);

// A convolution without its prologue, and that prologue as a layer of its own.
Layer after_prologue(Layer layer);
Layer prologue_of(const Layer& layer);

// Those of a layer's inputs, in any form, that its prologue reads.
template <typename Input>
std::vector<Input> prologue_inputs(const Layer& layer, const std::vector<Input>& inputs) {
  if (layer.convolution()->prologue->inputs.size() == 1) return {inputs.front()};
  return {inputs.front(), inputs.back()};
}

// A convolution without its prologue and its epilogue, and that epilogue as a map of its own.
Layer before_epilogue(Layer layer);
Layer epilogue_of(const Layer& layer);

Math math_of(const Layer& layer);

// Useful arithmetic: a multiply-add counts 2, and other operations 1 for each element.
double operation_count(const Layer& layer);

// The least traffic: every input, weight and output moved once.
double byte_count(const Layer& layer);

}  // namespace convrun
