#include "models/onnx/external_data.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <utility>

#include "models/operand.h"

namespace convrun {
namespace {

namespace fs = std::filesystem;

uint64_t parse_count(const std::string& text) {
  uint64_t count = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (failure == std::errc() && end == text.data() + text.size()) return count;
  throw damaged(formatted("\"{}\" is no offset or length", text));
}

bool climbs_out(const Path& relative) { return relative.empty() || *relative.begin() == ".."; }

}  // namespace

ExternalData::ExternalData(const Path& model) : model_(fs::absolute(model)) {}

// A model from a stranger must not be able to read the user's other files. In a Hugging Face cache
// the model and its data are both links into one folder, which is then the model's too.
Path ExternalData::file_at(const std::string& location) const {
  Path file = resolved(model_.parent_path() / location);
  const auto is_in = [&](const Path& folder) {
    return !climbs_out(file.lexically_relative(folder));
  };
  const bool is_beside_target =
      !climbs_out(Path(location).lexically_normal()) && is_in(resolved(model_).parent_path());
  if (Path(location).is_absolute() || location.find('\0') != std::string::npos ||
      !(is_in(resolved(model_.parent_path())) || is_beside_target)) {
    throw Error(formatted("its data, \"{}\", is outside the model's folder", location),
                "Keep external data beside the model, as a file and not a link.");
  }
  std::error_code code;
  if (!fs::is_regular_file(file, code)) {
    throw Error(formatted("its data file, {}, is missing", file.string()),
                "Copy it along with the model.");
  }
  return file;
}

Bytes ExternalData::read(std::map<std::string, std::string> keys, int64_t length) {
  keys.insert({{"offset", "0"}, {"length", std::to_string(length)}});
  const Path file = file_at(keys["location"]);
  const uint64_t offset = parse_count(keys["offset"]);
  const uint64_t size = fs::file_size(file);
  if (std::cmp_not_equal(parse_count(keys["length"]), length) || offset > size ||
      std::cmp_greater(length, size - offset)) {
    throw damaged(formatted("{} does not hold its {} bytes at {}", file.string(), length, offset));
  }
  Bytes bytes;
  resize_bytes(bytes, length);
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(offset));
  if (!stream.read(reinterpret_cast<char*>(bytes.data()), length)) {
    throw Error("cannot be read", "Check its permissions.").in(file.string());
  }
  if (std::ranges::count(files_read_, file) == 0) files_read_.push_back(file);
  return bytes;
}

}  // namespace convrun
