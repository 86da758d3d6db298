#include "io/staged_folder.h"

namespace convrun {

// The stage has a fixed name, so that what a killed process left is removed by the next.
StagedFolder::StagedFolder(Path folder)
    : folder_(std::move(folder)), stage_(folder_ / ".convrun-stage") {
  create_folder(folder_);
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(stage_, ignored);
}

Path StagedFolder::stage(const Path& name) {
  create_folder((stage_ / name).parent_path());
  names_.push_back(name);
  return stage_ / name;
}

void StagedFolder::commit() {
  for (const Path& name : names_) create_folder((folder_ / name).parent_path());
  for (const Path& name : names_) {
    std::error_code code;
    std::filesystem::rename(stage_ / name, folder_ / name, code);
    if (!code) continue;
    throw Error("cannot be replaced: " + errno_text(code.value()), "Choose an empty folder.")
        .in((folder_ / name).string());
  }
}

}  // namespace convrun
