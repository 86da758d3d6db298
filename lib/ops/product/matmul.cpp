#include "ops/product/matmul.h"

#include "config/layer_reader.h"
#include "ops/validation.h"

namespace convrun {

Layer make_matmul(const Request& request) {
  if (request.partners.size() != 1) throw Error("is not two tensors", "List two.").at("inputs");
  const TensorInfo& second = request.partners.front();
  require_dtype(request.input.dtype,
                {DType::float32, DType::float16, DType::bfloat16, DType::int32}, "inputs[0].dtype");
  check_partner(request.input, second, 1);
  Shape left = with_rank(request.input.shape, second.shape.size());
  Shape right = with_rank(second.shape, left.size());
  const auto misfit = [&](const char* remedy) {
    return Error(formatted("the shapes {} and {} have no product", to_string(request.input.shape),
                           to_string(second.shape)),
                 remedy)
        .at("inputs");
  };
  if (std::min(request.input.shape.size(), second.shape.size()) < 2 ||
      left.back() != right.end()[-2]) {
    throw misfit("Give [..., rows, terms] and [..., terms, columns].");
  }
  Product product{1, left.end()[-2], left.back(), right.back()};
  left.resize(left.size() - 2);
  right.resize(left.size());
  if (element_count(left) > 1) product.left_step = product.rows * product.terms;
  if (element_count(right) > 1) product.right_step = product.terms * product.columns;
  if (product.left_step != 0 && product.right_step != 0 && left != right) {
    throw misfit(R"(Make the axes before the last two equal, with a "tile" layer.)");
  }
  Layer layer = start_keeping(request);
  layer.inputs.push_back(second);
  Shape& shape = layer.output.shape = product.left_step != 0 ? left : right;
  product.batch = element_count(shape);
  shape.insert(shape.end(), {product.rows, product.columns});
  return finish_layer(layer, product, request);
}

Layer read_matmul(LayerReader& reader) { return make_matmul(reader.read_request({"inputs"})); }

Op matmul_op() { return {"matmul", make_matmul}; }

}  // namespace convrun
