#include "variants/common/expressions.h"

namespace convrun {
namespace {

std::string_view sign_of(Arithmetic arithmetic) {
  static const Names<Arithmetic> signs{{"+", Arithmetic::add},
                                       {"-", Arithmetic::sub},
                                       {"*", Arithmetic::mul},
                                       {"/", Arithmetic::div}};
  return signs.of(arithmetic);
}

std::string within_range(const std::string& x, DType dtype) {
  const auto [low, high] = range_of(dtype);
  return dtype == DType::int32 ? x : formatted("wrapped({}, {}, {})", x, low, high - low);
}

}  // namespace

std::string real_arithmetic(Arithmetic arithmetic, const std::string& x, const std::string& y) {
  switch (arithmetic) {
    case Arithmetic::minimum: return formatted("least_of({}, {})", x, y);
    case Arithmetic::maximum: return formatted("greatest_of({}, {})", x, y);
    case Arithmetic::pow: return formatted("pow({}, {})", x, y);
    case Arithmetic::squared_difference: return formatted("squared({} - {})", x, y);
    default: return formatted("{} {} {}", x, sign_of(arithmetic), y);
  }
}

std::string whole_arithmetic(Arithmetic arithmetic, const std::string& x, const std::string& y) {
  switch (arithmetic) {
    case Arithmetic::minimum: return formatted("min({}, {})", x, y);
    case Arithmetic::maximum: return formatted("max({}, {})", x, y);
    case Arithmetic::div: return formatted("whole_quotient({}, {})", x, y);
    // Unsigned integers may overflow.
    default: return formatted("as_intv(as_uintv({}) {} as_uintv({}))", x, sign_of(arithmetic), y);
  }
}

// A vector's truth is -1, and a scalar's 1.
std::string comparison_of(Relation relation, const std::string& x, const std::string& y) {
  static const Names<Relation> signs{{"==", Relation::equal},  {"!=", Relation::not_equal},
                                     {"<", Relation::less},    {"<=", Relation::less_equal},
                                     {">", Relation::greater}, {">=", Relation::greater_equal}};
  return formatted("({} {} {}) & 1", x, signs.of(relation), y);
}

std::string cast_value(std::string x, DType from, DType to) {
  if (!is_float(from)) x = within_range(x, from);
  if (is_float(to)) return is_float(from) ? x : formatted("convert_floatv({})", x);
  return within_range(is_float(from) ? formatted("whole_part({})", x) : x, to);
}

}  // namespace convrun
