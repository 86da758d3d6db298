// ONNX's Einsum, as transposes, sums and products of matrices.

#include <algorithm>

#include "models/onnx/importer.h"

namespace convrun {
namespace {

// A tensor with a letter for each axis.
struct Labelled {
  Operand operand;
  std::string letters;

  [[nodiscard]] Shape sizes(const std::string& wanted) const {
    Shape shape;
    for (const char letter : wanted) shape.push_back(operand.shape()[letters.find(letter)]);
    return shape;
  }
  [[nodiscard]] Operand in_order(const std::string& wanted) const {
    Order axes;
    for (const char letter : wanted) axes.push_back(letters.find(letter));
    return operand.permuted(axes);
  }
};

// Those that the other text has, or else those that it lacks.
std::string letters_by(std::string letters, const std::string& other, bool has) {
  std::erase_if(letters,
                [&](char letter) { return (other.find(letter) == std::string::npos) == has; });
  return letters;
}

// The axes of an ellipsis get digits, counted from its end.
std::string spelled_out(std::string term, size_t rank) {
  const size_t dots = term.find("...");
  if (dots != std::string::npos && rank + 3 >= term.size() && rank <= kMaxRank) {
    term.replace(dots, 3, std::string("76543210").substr(kMaxRank - (rank + 3 - term.size())));
  }
  if (term.size() != rank) throw damaged("its equation does not fit its tensors");
  const auto repeats = [&](char letter) { return std::ranges::count(term, letter) > 1; };
  if (std::ranges::any_of(term, repeats)) throw Unsupported("of a diagonal");
  return term;
}

Labelled summed_to(Formulas formulas, const Labelled& term, const std::string& kept) {
  std::vector<int64_t> axes;
  for (const char letter : letters_by(term.letters, kept, false))
    axes.push_back(static_cast<int64_t>(term.letters.find(letter)));
  if (axes.empty()) return term;
  return {formulas.total(Total::sum, term.operand, axes, false),
          letters_by(term.letters, kept, true)};
}

Labelled contracted(OnnxImporter& onnx, Labelled x, Labelled y, const std::string& kept) {
  x = summed_to(onnx.formulas(), x, kept + y.letters);
  y = summed_to(onnx.formulas(), y, kept + x.letters);
  const std::string shared = letters_by(x.letters, y.letters, true);
  const std::string batch = letters_by(shared, kept, true);
  const std::string terms = letters_by(shared, kept, false);
  const std::string rows = letters_by(x.letters, shared, false);
  const std::string columns = letters_by(y.letters, shared, false);
  const auto matrices = [&](const Labelled& of, const std::string& down,
                            const std::string& across) {
    Shape shape = of.sizes(batch);
    shape.insert(shape.end(), {element_count(of.sizes(down)), element_count(of.sizes(across))});
    return onnx.builder().reshaped(of.in_order(batch + down + across), shape);
  };
  const Operand left = matrices(x, rows, terms);
  const Operand product = onnx.formulas().matrix_product(left, matrices(y, terms, columns));
  Shape shape = product.shape();
  shape.resize(batch.size());
  for (const Shape& part : {x.sizes(rows), y.sizes(columns)})
    shape.insert(shape.end(), part.begin(), part.end());
  return {onnx.builder().reshaped(product, shape), batch + rows + columns};
}

// Without an arrow, it has the ellipsis and then the letters that stand once, sorted.
std::string result_letters(const std::string& equation, std::string used) {
  std::ranges::sort(used);
  const std::string once = [&] {
    std::string letters = used;
    std::erase_if(letters, [&](char it) { return it <= '9' || std::ranges::count(used, it) > 1; });
    return letters;
  }();
  const size_t arrow = equation.find("->");
  const std::string term = arrow == std::string::npos ? "..." + once : equation.substr(arrow + 2);
  const size_t digits = letters_by("01234567", used, true).size();
  const bool has_dots = term.find("...") != std::string::npos;
  std::string letters = spelled_out(term, has_dots ? term.size() - 3 + digits : term.size());
  if (!letters_by(letters, used, false).empty()) throw damaged("its output has an unknown letter");
  return letters;
}

}  // namespace

Operand einsum(OnnxImporter& onnx) {
  std::string equation = onnx.node().text("equation", "");
  std::erase(equation, ' ');
  std::vector<Labelled> terms;
  std::string later;
  for (const std::string& text : split(equation.substr(0, equation.find("->")), ',')) {
    const Operand operand = onnx.real(terms.size());
    terms.push_back({operand, spelled_out(text, operand.rank())});
    later += terms.back().letters;
  }
  if (terms.empty() || terms.size() != onnx.node().inputs.size())
    throw damaged("its equation does not fit its tensors");
  const std::string wanted = result_letters(equation, later);
  Labelled result = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) {
    later.erase(0, terms[i - 1].letters.size());
    result = contracted(onnx, result, terms[i], wanted + later.substr(terms[i].letters.size()));
  }
  return summed_to(onnx.formulas(), result, wanted).in_order(wanted);
}

}  // namespace convrun
