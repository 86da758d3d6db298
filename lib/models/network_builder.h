#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/model_inputs.h"
#include "models/network.h"

namespace convrun {

// A request that states the output's type, and its scale if it has one.
Request stored_as(DType dtype, Quantization quantization = {});

// What the importers share: it turns operators into validated layers.
class NetworkBuilder {
 public:
  NetworkBuilder(const ModelOptions& options, Rounding default_rounding);

  // An operand for each one that is needed.
  std::vector<Operand> feed(const std::vector<DeclaredInput>& inputs, bool channels_first);
  void note(const std::string& text);
  [[nodiscard]] Rounding rounding() const { return rounding_; }
  [[nodiscard]] bool is_rounding_given() const { return options_.rounding.has_value(); }

  // Runs an operator's conversion, and says whether it worked. One that is unsupported, or that
  // fails on a guessed input, is only recorded: the caller gives it stand-in outputs.
  bool convert(size_t index, const std::string& type, bool has_guess,
               const std::function<void()>& conversion);
  // The index in the names of the layers to come. Returns the last one.
  size_t set_operator(size_t index) { return std::exchange(operator_, index); }
  Operand stand_in(const TensorInfo& info);
  // For the next output of the operator that convert() has just failed on: its golden, where there
  // is one, and else random data. A golden overrules a shape that is only guessed.
  Operand skipped_output(const std::string& name, const TensorInfo& info, bool is_stated);

  // Before a constant is computed from operands of so many elements. What constants grow by in all
  // is limited, or a small damaged file could ask for any amount of memory.
  void allow_constant(const Shape& shape, int64_t operand_elements);
  // As combined(), within that limit.
  Operand fold(const Tensor& first, const Tensor& second,
               const std::function<double(double, double)>& function);

  // A layer on the inputs as they are stored, or its result if they are all constants. An output
  // of the first input's rank has that input's order.
  Operand add(Op op, const std::vector<Operand>& inputs, Request request = {});
  // The same, in another convention than the network's.
  Operand add_rounded(Op op, const std::vector<Operand>& inputs, Request request,
                      Rounding rounding);
  // A layer whose inputs broadcast. They may be stored in any order.
  Operand broadcast(Op op, std::vector<Operand> inputs, Request request = {});
  // A layer that gives the same whether it comes before or after dequantizing.
  Operand moved(Op op, const Operand& input, std::vector<Operand> partners = {});
  // Stored in this order, by a transpose if need be.
  Operand arranged(const Operand& operand, const Order& order);
  // Both shapes are the model's.
  Operand reshaped(const Operand& operand, const Shape& shape);
  // Names the operand, and its layer's output if that has no name yet.
  void name(Operand& operand, const std::string& name);

  // Makes a layer give this output of the model, in the model's layout.
  void add_output(const Operand& output, const std::string& alias = {});
  // Makes a layer the next output, and says whether there is one of that name.
  bool end_at(const std::string& layer);
  // Throws, unless an unsupported operator explains why there is none.
  void miss_layer(const std::string& layer) const;
  // Throws if an operator was unsupported, unless those are to be skipped.
  Network finish() &&;

 private:
  std::string next_name(const std::string& op);
  void report_skipped();
  void keep_unread_layers();
  void drop_unneeded_layers();
  void mark_output(size_t layer);

  const ModelOptions& options_;
  Rounding rounding_;
  Network network_;
  size_t operator_ = 0;
  std::string failed_type_;
  size_t failed_outputs_ = 0;
  std::set<std::string> from_goldens_;
  bool has_random_output_ = false;
  size_t next_seed_ = 0;
  size_t outputs_ = 0;
  int64_t constants_growth_ = 0;
  std::map<std::string, int> name_counts_;
  std::map<std::tuple<Origin, size_t, Order>, size_t> transposes_;
  std::map<std::string, int64_t> unsupported_, skipped_;  // counts, by description
};

}  // namespace convrun
