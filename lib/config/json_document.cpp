#include "config/json_document.h"

#include <iconv.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.h"

namespace convrun {
namespace {

constexpr uint64_t kMaxFileBytes = uint64_t{64} << 20U;
constexpr size_t kMaxNesting = 64;

// A first pass, for what the parser would accept in silence.
class StructureCheck : public Json::json_sax_t {
 public:
  explicit StructureCheck(std::string_view text) : text_(text) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (keys_.back().insert(name).second) return true;
    throw Error("this key is repeated", "Keep one of the two.").at(name);
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view before = text_.substr(0, position);
    const size_t line_start = before.rfind('\n') + 1;
    // The library's message starts with its own code, and with a place for some errors only.
    std::string_view message = error.what();
    message.remove_prefix(message.find(']') + 2);
    const std::string place =
        message.starts_with("parse error at")
            ? ""
            : formatted("parse error at line {}, column {}: ", std::ranges::count(before, '\n') + 1,
                        before.size() - line_start);
    throw Error(place + std::string(message.substr(0, 300)), "Correct the JSON.");
  }

 private:
  bool enter() {
    keys_.emplace_back();
    if (keys_.size() <= kMaxNesting) return true;
    throw Error(formatted("is nested more than {} deep", kMaxNesting), "Flatten it.");
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::string_view text_;
  std::vector<std::set<std::string>> keys_;
};

std::string from_utf16(Bytes bytes) {
  std::string text(bytes.size() * 2, '\0');
  char* from = reinterpret_cast<char*>(bytes.data());
  char* to = text.data();
  size_t from_left = bytes.size();
  size_t to_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) != -1) {
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
  }
  if (from_left != 0) throw Error("is not readable as UTF-16", "Save it as UTF-8.");
  text.resize(text.size() - to_left);
  return text;
}

}  // namespace

Json parse_json(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("is not JSON text: it holds NUL bytes", "Name a config, saved as UTF-8.");
  }
  StructureCheck check(text);
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

Json read_json_file(const Path& path) {
  const Bytes bytes = read_file(path, kMaxFileBytes);
  const std::string_view text = as_text(bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return parse_json(from_utf16(bytes));
  return parse_json(text);
}

}  // namespace convrun
