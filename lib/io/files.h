#pragma once

#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace convrun {

using Path = std::filesystem::path;

// A file, a pipe, or standard input for "-". Errors leave it to the caller to name it.
class InputFile {
 public:
  explicit InputFile(const Path& path);

  // Up to `count` bytes. Memory is taken for the bytes that exist, not for those asked for.
  Bytes read(uint64_t count);
  // Not in a pipe, nor past the end.
  void skip(uint64_t count);
  // Unknown in a pipe.
  [[nodiscard]] std::optional<uint64_t> bytes_left() const { return bytes_left_; }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::optional<uint64_t> bytes_left_;
};

// The same file from any folder, with standard input as /dev/stdin.
Path absolute_input(const Path& path);

// Refuses a file of more than `limit` bytes.
Bytes read_file(const Path& path, uint64_t limit);

// Writes the whole file or leaves the old one. A pipe or a device is written to in place.
void write_file(const Path& path, std::initializer_list<std::span<const std::byte>> parts);
void write_file(const Path& path, std::string_view text);

void create_folder(const Path& path);

// Its files with one of these extensions, sorted.
std::vector<Path> list_folder(const Path& folder,
                              std::initializer_list<std::string_view> extensions);

// All the files below it, sorted. Hidden files and folders are left out.
std::vector<Path> list_tree(const Path& folder);
bool is_folder(const Path& path);

// "a.npz:x" and "a.safetensors:x" stand for the tensor of the key x in that archive. The functions
// below go by the file.
std::string key_of(const Path& path);
Path without_key(const Path& path);
inline Path with_key(const Path& archive, const std::string& key) {
  return archive.string() + ":" + key;
}

// As std::filesystem::exists, but it never throws.
bool is_there(const Path& path);

// With the dot, in lower case.
std::string extension_of(const Path& path);

// Absolute, and free of links and dots as far as it exists.
Path resolved(const Path& path);

inline std::span<const std::byte> as_bytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}
inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace convrun
