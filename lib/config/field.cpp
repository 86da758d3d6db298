#include "config/field.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace convrun {
namespace {

std::string remedy_for_key(const std::string& key, const std::vector<std::string_view>& allowed) {
  static const std::map<std::string, std::string_view> other_frameworks{
      {"padding", "pads"},
      {"auto_pad", "pads"},
      {"dilation_rate", "dilations"},
      {"kernel", "weights"},
      {"kernel_size", "kernel"},
      {"kernel_shape", "kernel"},
      {"pool_size", "kernel"},
      {"perm", "order"},
      {"dim", "axis"},
      {"keepdims", "keep_axes"},
      {"filter", "weights"},
      {"data_format", "layout"},
      {"path", "file"},
      {"negative_slope", "alpha"},
      {"data", "values"},
      {"golden", "expect"},
      {"type", "op"},
      {"fused_activation_function", "activation"}};
  const auto known = other_frameworks.find(lowercase(key));
  if (known != other_frameworks.end() &&
      std::find(allowed.begin(), allowed.end(), known->second) != allowed.end()) {
    return formatted("convrun calls it \"{}\".", known->second);
  }
  static const std::set<std::string> sizes{"kernel_size", "kernel_shape", "filters",
                                           "in_channels", "out_channels", "depth_multiplier"};
  if (sizes.contains(key) && std::ranges::count(allowed, "weights") > 0) {
    return R"(The shape of "weights" gives it.)";
  }
  return suggest(key, allowed);
}

// JSON has no spelling of its own for these.
std::optional<double> special_number(const Json& value) {
  if (!value.is_string()) return std::nullopt;
  const std::string word = lowercase(value.get_ref<const std::string&>());
  if (word == "nan") return std::nan("");
  if (word == "inf" || word == "infinity") return HUGE_VAL;
  if (word == "-inf" || word == "-infinity") return -HUGE_VAL;
  return std::nullopt;
}

}  // namespace

bool Field::is_text() const { return value_ != nullptr && value_->is_string(); }
bool Field::is_list() const { return value_ != nullptr && value_->is_array(); }
bool Field::is_object() const { return value_ != nullptr && value_->is_object(); }

Field Field::operator[](std::string_view name) const {
  const std::string own(name);
  const bool found = is_object() && value_->contains(own);
  return {found ? &value_->at(own) : nullptr, key_.empty() ? own : key_ + "." + own};
}

std::vector<Field> Field::items() const {
  require(is_list(), "a list");
  std::vector<Field> items;
  for (const Json& item : *value_)
    items.push_back({&item, formatted("{}[{}]", key_, items.size())});
  return items;
}

std::vector<Field> Field::one_or_more() const {
  if (!is_list()) return {*this};
  require(!value_->empty(), "at least one value");
  return items();
}

void Field::allow_only(const std::vector<std::string_view>& names) const {
  require(is_object(), "an object, {...}");
  for (auto item = value_->begin(); item != value_->end(); ++item) {
    if (std::find(names.begin(), names.end(), item.key()) != names.end()) continue;
    throw(*this)[item.key()].error("unknown key here", remedy_for_key(item.key(), names));
  }
}

std::string Field::text() const {
  require(is_text(), "a string");
  return value_->get<std::string>();
}

bool Field::boolean() const {
  require(value_ != nullptr && value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double Field::number() const {
  require(value_ != nullptr && value_->is_number(), "a number");
  return value_->get<double>();
}

float Field::real() const {
  const auto value = static_cast<float>(number());
  require(std::isfinite(value), "a number that float32 holds");
  return value;
}

int64_t Field::integer(IntegerRange range) const {
  const double value = value_ != nullptr && value_->is_number() ? value_->get<double>() : 0.5;
  if (value != std::trunc(value) || value < static_cast<double>(range.low) ||
      value > static_cast<double>(range.high)) {
    require(false, formatted("a whole number from {} to {}", range.low, range.high));
  }
  return static_cast<int64_t>(value);
}

uint64_t Field::unsigned64() const {
  if (value_ != nullptr && value_->is_number_unsigned()) return value_->get<uint64_t>();
  return integer({0, int64_t{1} << 53});
}

std::vector<int64_t> Field::integers(IntegerRange range) const {
  std::vector<int64_t> integers;
  for (const Field& item : items()) integers.push_back(item.integer(range));
  return integers;
}

double Field::any_number() const {
  if (value_ == nullptr) return 0;
  Shape shape;
  const std::vector<double> values = nested_numbers(shape);
  if (!shape.empty()) throw error("is a list", "Give one number.");
  return values.front();
}

std::vector<double> Field::nested_numbers(Shape& shape) const {
  require(value_ != nullptr, "numbers");
  shape.clear();
  std::vector<const Json*> level{value_};
  while (!level.empty() && level.front()->is_array()) {
    shape.push_back(std::ssize(*level.front()));
    std::vector<const Json*> next;
    for (const Json* list : level) {
      require(list->is_array() && std::ssize(*list) == shape.back(),
              "lists of equal length at each depth");
      for (const Json& item : *list) next.push_back(&item);
    }
    level = std::move(next);
  }
  std::vector<double> numbers;
  for (const Json* item : level) {
    const std::optional<double> special = special_number(*item);
    if (!special && !item->is_number()) require(false, "numbers, in lists of equal depth");
    numbers.push_back(special ? *special : item->get<double>());
  }
  return numbers;
}

Error Field::error(std::string problem, std::string remedy) const {
  return locate(Error(std::move(problem), std::move(remedy)));
}

Error Field::locate(const Error& error) const { return error.at(key_, excerpt()); }

Error Field::fill_in_value(const Error& error) const {
  if (error.key().empty()) return error;
  Field field = *this;
  for (const std::string& name : split(error.key(), '.')) field = field[name];
  return error.at(error.key(), field.excerpt());
}

void Field::require(bool is_right, const std::string& wanted) const {
  if (is_right) return;
  throw error(value_ == nullptr ? "missing" : "not a valid value", formatted("Give {}.", wanted));
}

std::string Field::excerpt() const {
  constexpr size_t kLongest = 60;
  if (value_ == nullptr) return {};
  std::string text = value_->dump(-1, ' ', false, Json::error_handler_t::replace);
  const size_t longest = is_text() ? 4 * kLongest : kLongest;
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

}  // namespace convrun
