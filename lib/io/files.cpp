#include "io/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

namespace convrun {

namespace fs = std::filesystem;

constexpr std::string_view kStandardInput = "-";

Path absolute_input(const Path& path) {
  return path == kStandardInput ? "/dev/stdin" : fs::absolute(path);
}

// Standard input is not opened again, since it may be a socket.
InputFile::InputFile(const Path& path)
    : file_(path == kStandardInput ? ::fdopen(::dup(STDIN_FILENO), "rb")
                                   : std::fopen(path.c_str(), "rb"),
            std::fclose) {
  if (!file_) throw Error("cannot be read: " + errno_text(errno), "Check the path.");
  struct stat status {};
  const int descriptor = ::fileno(file_.get());
  // Files under /proc state no size, and standard input may have been read in part.
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
    bytes_left_ = std::max<int64_t>(status.st_size - ::lseek(descriptor, 0, SEEK_CUR), 0);
  }
}

Bytes InputFile::read(uint64_t count) {
  constexpr uint64_t kStep = 1U << 16U;
  Bytes bytes;
  while (bytes.size() < count) {
    const size_t before = bytes.size();
    // One byte more than is known to be there finds the end without growing again.
    const uint64_t step = std::min(count - before, bytes_left_ ? *bytes_left_ + 1 : kStep);
    resize_bytes(bytes, static_cast<int64_t>(before + step));
    const size_t got = std::fread(&bytes[before], 1, step, file_.get());
    if (std::ferror(file_.get()) != 0) {
      throw Error("cannot be read: " + errno_text(errno), "Check the path.");
    }
    bytes.resize(before + got);
    // A file that has grown is read on like a pipe.
    bytes_left_ = bytes_left_ >= got ? std::optional(*bytes_left_ - got) : std::nullopt;
    if (got < step) break;
  }
  return bytes;
}

void InputFile::skip(uint64_t count) {
  if (::fseeko(file_.get(), static_cast<off_t>(count), SEEK_CUR) != 0) {
    throw Error("cannot be read: " + errno_text(errno), "Check the path.");
  }
  if (bytes_left_) *bytes_left_ -= count;
}

Bytes read_file(const Path& path, uint64_t limit) {
  InputFile file(path);
  const bool known_too_large = file.bytes_left() > limit;
  Bytes bytes = known_too_large ? Bytes() : file.read(limit + 1);
  if (known_too_large || bytes.size() > limit) {
    throw Error(formatted("is larger than the limit of {} MiB for its kind", limit >> 20U),
                "Keep large data in .npy files.");
  }
  return bytes;
}

void create_folder(const Path& path) {
  std::error_code code;
  fs::create_directories(path, code);
  if (code) {
    throw Error("cannot be created: " + errno_text(code.value()), "Choose another folder.")
        .in(path.string());
  }
}

std::vector<Path> list_folder(const Path& folder,
                              std::initializer_list<std::string_view> extensions) {
  std::error_code code;
  std::vector<Path> paths;
  for (const auto& entry : fs::directory_iterator(folder, code)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    const bool wanted =
        std::find(extensions.begin(), extensions.end(), extension_of(entry)) != extensions.end();
    std::error_code ignored;
    if (wanted && !hidden && !entry.is_directory(ignored)) paths.push_back(entry);
  }
  if (code) {
    throw Error("cannot be listed: " + errno_text(code.value()), "Check the path.")
        .in(folder.string());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

Path without_key(const Path& path) {
  const std::string text = lowercase(path.string());
  for (const std::string_view ending : {".npz:", ".safetensors:"}) {
    const size_t at = text.find(ending);
    if (at != std::string::npos) return path.string().substr(0, at + ending.size() - 1);
  }
  return path;
}

std::string key_of(const Path& path) {
  const std::string& text = path.native();
  return text.substr(std::min(without_key(path).native().size() + 1, text.size()));
}

std::vector<Path> list_tree(const Path& folder) {
  std::error_code code;
  std::vector<Path> paths;
  for (fs::recursive_directory_iterator entry(folder, code), end; !code && entry != end;
       entry.increment(code)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!is_folder(*entry) || entry->is_symlink()) {
      paths.push_back(*entry);
    }
  }
  if (code) {
    throw Error("cannot be listed: " + errno_text(code.value()), "Check the path.")
        .in(folder.string());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool is_folder(const Path& path) {
  std::error_code code;
  return fs::is_directory(path, code);
}

bool is_there(const Path& path) {
  std::error_code code;
  return fs::exists(without_key(path), code);
}

std::string extension_of(const Path& path) {
  return lowercase(without_key(path).extension().string());
}

Path resolved(const Path& path) {
  std::error_code code;
  const Path canonical = fs::weakly_canonical(fs::absolute(without_key(path), code), code);
  return code ? path : canonical;
}

}  // namespace convrun
