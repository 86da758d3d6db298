#include "models/stand_ins.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace convrun {

std::string stand_in_stem(size_t index, const std::string& type, size_t output) {
  constexpr size_t kLongestType = 60;
  std::string word = lowercase(type.substr(0, kLongestType));
  std::ranges::replace_if(
      word, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return formatted("{:03}_{}{}", index, word, output == 0 ? "" : formatted("_{}", output + 1));
}

Path find_stand_in(const Path& folder, const std::string& stem, const std::string& tensor) {
  if (!is_folder(folder)) return {};
  std::vector<Path> files = list_folder(folder, {".npy", ".bin", ".raw"});
  for (const std::string& wanted : {stem, tensor}) {
    const auto found =
        std::ranges::find_if(files, [&](const Path& file) { return file.stem() == wanted; });
    if (found != files.end()) return *found;
  }
  const std::string number = stem.substr(0, stem.find('_') + 1);
  std::erase_if(files, [&](const Path& file) { return !file.stem().string().starts_with(number); });
  return files.size() == 1 ? files.front() : Path();
}

}  // namespace convrun
