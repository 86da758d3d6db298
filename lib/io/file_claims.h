#pragma once

#include <map>
#include <string>

#include "io/files.h"

namespace convrun {

// Keeps a command from writing over a file that it reads, or over one that it has written. It is
// told of all the files to be read before any is claimed.
class FileClaims {
 public:
  void will_read(const Path& path) { will_feed(path, 0); }
  // As the input of the layer at this place in the run.
  void will_feed(const Path& path, size_t layer);

  // Throws unless the file is free for `writer`, such as "--csv" or "layer stem". A layer whose own
  // config names the file gives its place, and may then pass the file on to later layers.
  void claim(const Path& path, const std::string& writer, size_t layer = SIZE_MAX);

 private:
  // The first layer that reads each file, by each of its identities.
  std::map<std::string, size_t> first_readers_;
  std::map<Path, std::string> writers_;
};

}  // namespace convrun
