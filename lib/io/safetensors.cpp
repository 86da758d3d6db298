#include "io/safetensors.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/integers.h"
#include "io/binary_fields.h"

namespace convrun {
namespace {

using nlohmann::json;

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr int64_t kLengthBytes = 8;

// To NumPy's codes.
const std::map<std::string, std::string> kSafetensorsTypes{
    {"BOOL", "b1"}, {"U8", "u1"},  {"I8", "i1"},  {"U16", "u2"}, {"I16", "i2"},
    {"U32", "u4"},  {"I32", "i4"}, {"U64", "u8"}, {"I64", "i8"}, {"F16", "f2"},
    {"F32", "f4"},  {"F64", "f8"}, {"BF16", "V2"}};

Error bad_safetensors(const std::string& problem) {
  return Error("is not a .safetensors file, or is damaged: " + problem,
               "Download or save it again.");
}

// Every tensor's place is checked against the file's size before any is read.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(const Path& path) : file_(path) {
    constexpr uint64_t kLongestHeader = 100'000'000;  // the format's own limit
    const uint64_t length =
        number_at(as_text(file_.read(kLengthBytes)), 0, kLengthBytes, std::endian::little);
    if (length > std::min(kLongestHeader, file_.bytes_left().value_or(0))) {
      throw bad_safetensors(formatted("it has no header of {} bytes", length));
    }
    const auto refuse_depth = [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
      if (depth > 3) throw bad_safetensors("its header nests too deeply");
      return true;
    };
    header_ = json::parse(as_text(file_.read(length)), refuse_depth, /*allow_exceptions=*/false);
    if (!header_.is_object()) throw bad_safetensors("its header is no JSON object");
    for (const std::string& key : keys()) check(key);
  }

  [[nodiscard]] const json& header() const { return header_; }
  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    for (const auto& item : header_.items()) {
      if (item.key() != kMetadataKey) keys.push_back(item.key());
    }
    return keys;
  }
  // Where it starts in the data, and its length.
  [[nodiscard]] std::pair<uint64_t, uint64_t> extent(const std::string& key) const {
    const std::array<uint64_t, 2> ends = header_[key]["data_offsets"];
    return {ends[0], ends[1] - ends[0]};
  }
  Bytes data(uint64_t start, uint64_t length) && {
    file_.skip(start);
    return file_.read(length);
  }

 private:
  void check(const std::string& key) const {
    const json& entry = header_[key];
    const auto lists_counts = [&](const char* field) {
      return entry.contains(field) && entry[field].is_array() &&
             std::ranges::all_of(entry[field], &json::is_number_unsigned);
    };
    if (!lists_counts("shape") || !lists_counts("data_offsets") ||
        entry["data_offsets"].size() != 2 || !entry.contains("dtype") ||
        !entry["dtype"].is_string()) {
      throw bad_safetensors(formatted("\"{}\" lacks its type, shape or offsets", key));
    }
    const std::array<uint64_t, 2> ends = entry["data_offsets"];
    if (ends[0] > ends[1] || ends[1] > file_.bytes_left()) {
      throw bad_safetensors(formatted("\"{}\" lies past its end", key));
    }
  }

  InputFile file_;
  json header_;
};

}  // namespace

std::vector<std::string> safetensors_keys(const Path& file) { return SafetensorsFile(file).keys(); }

Tensor read_safetensors(const Path& path, const TensorHint& hint) {
  SafetensorsFile file(without_key(path));
  const std::string key = choose_key(file.keys(), key_of(path));
  const std::string type = file.header()[key]["dtype"];
  if (!kSafetensorsTypes.contains(type) || !dtype_for(kSafetensorsTypes.at(type))) {
    throw Error(formatted("has elements of type {}", type.substr(0, 20)), "Save them as F32.");
  }
  const StoredTensor stored{kSafetensorsTypes.at(type), file.header()[key]["shape"].get<Shape>()};
  const auto [start, length] = file.extent(key);
  if (stored.byte_count(hint) != length) {
    throw bad_safetensors(formatted("the shape {} takes {} bytes, and there are {}",
                                    to_string(stored.shape), stored.byte_count(hint), length));
  }
  return stored.decoded(std::move(file).data(start, length), hint);
}

void write_safetensors(const Path& path, const Tensor& tensor, const std::string& name) {
  const Path file = without_key(path);
  const std::string key = printable(key_of(path).empty() ? name : key_of(path));
  json header;
  Bytes others;
  // The format allows no gaps, so the others close up.
  if (!key_of(path).empty() && is_there(file)) {
    const SafetensorsFile old(file);
    header = old.header();
    const Bytes data = SafetensorsFile(file).data(0, UINT64_MAX);
    for (const std::string& other : old.keys()) {
      if (other == key) continue;
      const auto [start, length] = old.extent(other);
      header[other]["data_offsets"] = {others.size(), others.size() + length};
      std::ranges::copy(std::span(data).subspan(start, length), std::back_inserter(others));
    }
  }
  const auto type = std::ranges::find_if(kSafetensorsTypes, [&](const auto& entry) {
    return entry.second == traits_of(tensor.dtype()).npy_code;
  });
  header[key] = {{"dtype", type->first},
                 {"shape", tensor.shape()},
                 {"data_offsets", {others.size(), others.size() + tensor.bytes().size()}}};
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), kLengthBytes), ' ');
  const std::array<uint64_t, 1> length{text.size()};
  write_file(file, {std::as_bytes(std::span(length)), as_bytes(text), others, tensor.bytes()});
}

}  // namespace convrun
