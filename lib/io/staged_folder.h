#pragma once

#include "io/files.h"

namespace convrun {

// Files that replace those of a folder together. Until commit() they lie in a hidden folder inside
// it, so a failure on the way leaves the old ones as they were.
class StagedFolder {
 public:
  explicit StagedFolder(Path folder);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  // Where to write the file that is to be `name` in the folder.
  Path stage(const Path& name);
  // Moves them, in the order of their staging.
  void commit();

 private:
  Path folder_, stage_;
  std::vector<Path> names_;
};

}  // namespace convrun
