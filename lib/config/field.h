#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/json_document.h"
#include "core/dtype.h"
#include "core/error.h"
#include "core/names.h"
#include "core/shape.h"

namespace convrun {

// A place in a JSON document, present or not. It knows its key, so that each of its errors names
// the key and the value. The document must outlive it.
class Field {
 public:
  Field() = default;
  explicit Field(const Json& root) : value_(&root) {}

  explicit operator bool() const { return value_ != nullptr; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_object() const;

  // Absent unless this is an object with that key.
  Field operator[](std::string_view name) const;
  [[nodiscard]] std::vector<Field> items() const;
  // The items of a list, or else this one value.
  [[nodiscard]] std::vector<Field> one_or_more() const;
  // Requires an object with no other keys.
  void allow_only(const std::vector<std::string_view>& names) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] float real() const;
  [[nodiscard]] int64_t integer(IntegerRange range) const;
  [[nodiscard]] int32_t int32() const {
    return static_cast<int32_t>(integer(range_of(DType::int32)));
  }
  [[nodiscard]] uint64_t unsigned64() const;
  [[nodiscard]] std::vector<int64_t> integers(IntegerRange range) const;
  // These two take an absent field for false and 0. The number may be "inf", "-inf" or "nan".
  [[nodiscard]] bool flag() const { return value_ != nullptr && boolean(); }
  [[nodiscard]] double any_number() const;
  // Lists of numbers, nested to any depth, flattened in C order.
  [[nodiscard]] std::vector<double> nested_numbers(Shape& shape) const;

  template <typename Value>
  [[nodiscard]] Value choice(const Names<Value>& names) const {
    const std::string word = text();
    try {
      return names.parse(word);
    } catch (const Error& error) {
      throw locate(error);
    }
  }

  template <typename Value>
  [[nodiscard]] Value choice(const Names<Value>& names, Value otherwise) const {
    return value_ != nullptr ? choice(names) : otherwise;
  }

  [[nodiscard]] Error error(std::string problem, std::string remedy) const;
  // Adds this key and value to an error that has no key.
  [[nodiscard]] Error locate(const Error& error) const;
  // Adds the value to an error that names a dotted key below this field.
  [[nodiscard]] Error fill_in_value(const Error& error) const;

 private:
  Field(const Json* value, std::string key) : value_(value), key_(std::move(key)) {}
  void require(bool is_right, const std::string& wanted) const;
  [[nodiscard]] std::string excerpt() const;

  const Json* value_ = nullptr;
  std::string key_;
};

}  // namespace convrun
