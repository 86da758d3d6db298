#include "io/npz.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>
#include <sys/mman.h>

#include <algorithm>

#include "io/npy.h"

namespace convrun {
namespace {

constexpr std::string_view kMemberEnding = ".npy";
constexpr uint64_t kZipStep = 1U << 20U;

// Steps through an archive's members.
class ZipReader {
 public:
  explicit ZipReader(const Path& file) : zip_(unzOpen64(file.c_str()), unzClose) {
    if (zip_) return;
    InputFile(file).read(1);  // says why, if it cannot be read at all
    throw Error("is not an .npz archive, or is cut short", "Save it again with numpy.savez.");
  }

  bool next() {
    const int status = name_.empty() ? unzGoToFirstFile(zip_.get()) : unzGoToNextFile(zip_.get());
    if (status == UNZ_END_OF_LIST_OF_FILE) return false;
    require(status == UNZ_OK);
    name_.resize(UINT16_MAX);
    require(unzGetCurrentFileInfo64(zip_.get(), &info_, name_.data(), name_.size(), nullptr, 0,
                                    nullptr, 0) == UNZ_OK &&
            info_.size_filename > 0);
    name_.resize(info_.size_filename);
    return true;
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t size() const { return info_.uncompressed_size; }

  void open() { require(unzOpenCurrentFile(zip_.get()) == UNZ_OK); }
  // Memory is taken for the bytes that exist, not for those that the archive promises.
  Bytes read(uint64_t count) {
    Bytes bytes;
    for (int got = 1; got > 0 && bytes.size() < count;) {
      const size_t before = bytes.size();
      const uint64_t step = std::min(count - before, kZipStep);
      resize_bytes(bytes, static_cast<int64_t>(before + step));
      got = unzReadCurrentFile(zip_.get(), &bytes[before], step);
      require(got >= 0);
      bytes.resize(before + got);
    }
    return bytes;
  }
  // The checksum is only tested at a member's very end.
  void close() { require(unzeof(zip_.get()) == 1 && unzCloseCurrentFile(zip_.get()) == UNZ_OK); }

 private:
  static void require(bool holds) {
    if (!holds) throw Error("the archive is damaged", "Save it again with numpy.savez.");
  }

  std::unique_ptr<void, int (*)(unzFile)> zip_;
  unz_file_info64 info_{};
  std::string name_;
};

// Builds an archive in memory, so that its file can be written whole.
class ZipWriter {
 public:
  ZipWriter()
      : memory_(::fdopen(::memfd_create("npz", MFD_CLOEXEC), "r"), std::fclose),
        path_(formatted("/proc/self/fd/{}", memory_ ? ::fileno(memory_.get()) : -1)),
        zip_(zipOpen64(path_.c_str(), APPEND_STATUS_CREATE),
             [](zipFile zip) { return zipClose(zip, nullptr); }) {
    require(zip_ != nullptr);
  }

  void add(const std::string& name, std::initializer_list<std::span<const std::byte>> parts) {
    zip_fileinfo info{};
    info.tmz_date.tm_mday = 1;
    require(zipOpenNewFileInZip64(zip_.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                  /*method=*/0, /*level=*/0, /*zip64=*/1) == ZIP_OK);
    for (const std::span<const std::byte> part : parts) {
      for (size_t at = 0; at < part.size(); at += kZipStep) {
        require(zipWriteInFileInZip(zip_.get(), &part[at], std::min(part.size() - at, kZipStep)) ==
                ZIP_OK);
      }
    }
    require(zipCloseFileInZip(zip_.get()) == ZIP_OK);
  }

  Bytes finish() && {
    require(zipClose(zip_.release(), nullptr) == ZIP_OK);
    return InputFile(path_).read(UINT64_MAX);
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Error("the archive cannot be made", "Write an .npy file.");
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> memory_;
  Path path_;
  std::unique_ptr<void, int (*)(zipFile)> zip_;
};

}  // namespace

std::vector<std::string> npz_keys(const Path& file) {
  std::vector<std::string> keys;
  for (ZipReader zip(file); zip.next();) {
    if (!zip.name().ends_with(kMemberEnding)) continue;
    keys.push_back(zip.name().substr(0, zip.name().size() - kMemberEnding.size()));
  }
  return keys;
}

Tensor read_npz(const Path& path, const TensorHint& hint) {
  const Path file = without_key(path);
  const std::string name = choose_key(npz_keys(file), key_of(path)).append(kMemberEnding);
  ZipReader zip(file);
  while (zip.next() && zip.name() != name) continue;
  zip.open();
  Tensor tensor = read_npy([&](uint64_t count) { return zip.read(count); }, zip.size(), hint);
  zip.close();
  return tensor;
}

void write_npz(const Path& path, const Tensor& tensor, const std::string& name) {
  const Path file = without_key(path);
  const std::string member =
      std::string(key_of(path).empty() ? name : key_of(path)).append(kMemberEnding);
  ZipWriter archive;
  if (!key_of(path).empty() && is_there(file)) {
    for (ZipReader old(file); old.next();) {
      if (old.name() == member) continue;
      old.open();
      archive.add(old.name(), {old.read(old.size())});
      old.close();
    }
  }
  archive.add(member, {as_bytes(npy_header(tensor)), tensor.bytes()});
  write_file(file, {std::move(archive).finish()});
}

}  // namespace convrun
