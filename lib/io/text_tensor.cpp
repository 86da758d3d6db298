#include "io/text_tensor.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace convrun {
namespace {

void append_numbers(std::string line, int64_t line_number, std::vector<double>& numbers) {
  const auto refusal = [&](const std::string& problem) {
    return Error(formatted("line {} has {}", line_number, problem),
                 "Give only numbers, with commas or blanks between them.");
  };
  for (const char* failure : {"#N/A", "#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.find(failure) != std::string::npos)
      throw refusal(formatted("a spreadsheet's {}", failure));
  }
  line.resize(std::min(line.find('#'), line.size()));
  std::ranges::replace_if(
      line, [](char letter) { return letter == '\t' || letter == '\r'; }, ' ');
  line.resize(line.find_last_not_of(", ") + 1);
  if (line.empty()) return;
  for (const std::string& field : split(line, ',')) {
    const size_t before = numbers.size();
    for (const std::string& word : split(field, ' ')) {
      if (word.empty()) continue;
      const char* end = word.data() + word.size();
      const auto parsed =
          std::from_chars(&word[word[0] == '+' ? 1 : 0], end, numbers.emplace_back());
      if (parsed.ec != std::errc() || parsed.ptr != end) {
        throw refusal(formatted("\"{}\"", word.substr(0, 20)));
      }
    }
    if (numbers.size() == before) throw refusal("an empty field");
    if (numbers.size() > before + 1 && field.size() < line.size())
      throw refusal("both commas and blanks between its numbers, as with decimal commas");
  }
}

}  // namespace

Tensor read_text_tensor(const Path& path, const TensorHint& hint) {
  constexpr uint64_t kLargestText = uint64_t{1} << 30;
  const Bytes bytes = read_file(path, kLargestText);
  std::string_view text = as_text(bytes);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<double> numbers;
  Shape shape{0, 0};
  int64_t line_number = 0;
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (const std::string& line : split(text, line_end)) {
    append_numbers(line, ++line_number, numbers);
    const int64_t count = std::ssize(numbers) - shape[0] * shape[1];
    if (count == 0) continue;
    if (shape[0] > 0 && count != shape[1]) {
      throw Error(formatted("line {} has {}, and those before it {}", line_number,
                            counted(count, "number"), shape[1]),
                  "Give each line as many.");
    }
    shape = {shape[0] + 1, count};
  }
  if (numbers.empty()) throw Error("has no numbers", "Save it again.");
  const bool fills_hint = hint.raw_shape && element_count(*hint.raw_shape) == std::ssize(numbers);
  Tensor tensor(hint.dtype.value_or(hint.raw_dtype), fills_hint ? *hint.raw_shape : shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    set_checked(tensor, i, numbers[i], !std::isinf(static_cast<float>(numbers[i])));
  }
  return tensor;
}

void write_text_tensor(const Path& path, const Tensor& tensor, char separator) {
  const int64_t columns = tensor.shape().empty() ? 1 : tensor.shape().back();
  std::string text;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    text += is_float(tensor.dtype()) ? formatted("{}", static_cast<float>(tensor.at(i)))
                                     : std::to_string(tensor.integer_at(i));
    text += (i + 1) % columns == 0 ? '\n' : separator;
  }
  write_file(path, text);
}

}  // namespace convrun
