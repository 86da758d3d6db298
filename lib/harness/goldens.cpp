#include "harness/goldens.h"

#include <set>

#include "io/image_file.h"
#include "io/picture.h"
#include "io/tensor_file.h"

namespace convrun {
namespace {

// Whichever format is there, starting with that of --output-format.
Path golden_in(const Path& folder, const std::string& stem, bool raw) {
  Path usual = folder / (stem + (raw ? ".bin" : ".npy"));
  for (const Path& path :
       {usual, folder / (stem + ".npy"), folder / (stem + ".bin"), folder / (stem + ".raw")}) {
    if (is_there(path)) return path;
  }
  return usual;
}

std::string update_golden(const Path& path, const Layer& layer, const Tensor& output) {
  if (is_picture(path))
    throw Error("a picture cannot hold a golden", "Use .npy.").in(path.string());
  std::string change = "created";
  try {
    const Tensor old = read_golden(path, layer);
    const Comparison comparison = compare(output, old, {});
    if (comparison.passed() && old.dtype() == output.dtype()) return {};
    change = comparison.differing > 0
                 ? formatted("{} of {} changed, by at most {:.6g}", comparison.differing,
                             counted(comparison.elements, "element"), comparison.max_absolute)
                 : formatted("was {}{}", name_of(old.dtype()), to_string(old.shape()));
  } catch (const Error&) {
    if (is_there(path)) change = "was unreadable";
  }
  if (const Path folder = without_key(path).parent_path(); !folder.empty()) create_folder(folder);
  write_tensor_file(path, output);
  return formatted("{}: {}", path.string(), change);
}

}  // namespace

std::vector<Path> goldens_of(const Entry& entry, const std::string& stem,
                             const OutputOptions& options) {
  std::vector<Path> goldens = entry.given.goldens;
  if (goldens.empty()) goldens = {entry.files.golden};
  // A new set of goldens does not cost the config its own.
  if (options.update_golden && !options.expect_dir.empty()) std::erase(goldens, entry.files.golden);
  const bool is_helper = entry.in_model && entry.tensor.empty();
  if (!options.expect_dir.empty() && !is_helper) {
    goldens.push_back(golden_in(options.expect_dir, stem, options.raw));
  }
  std::erase(goldens, Path());
  return goldens;
}

void require_golden(const Path& path) {
  if (is_there(path)) return;
  throw Error("this golden is missing", "Check the path, or make it with --update-golden.")
      .in(path.string());
}

Tensor read_golden(const Path& path, const Layer& layer) {
  require_golden(path);
  const Tensor golden =
      read_tensor_file(path, {std::nullopt, layer.output.dtype, layer.output.shape});
  return is_image_file(path) && layer.channels_first() ? golden.transposed({0, 3, 1, 2}) : golden;
}

void update_goldens(const std::vector<Path>& paths, const Layer& layer, const Tensor& output,
                    LayerResult& result) {
  for (const Path& path : paths) {
    if (result.status() == Status::mismatch) {
      result.notes.push_back(
          formatted("{} is kept, since the output failed --check.", path.string()));
    } else if (std::string change = update_golden(path, layer, output); !change.empty()) {
      result.updated_goldens.push_back(std::move(change));
    }
  }
}

std::vector<Path> unused_goldens(const std::vector<std::string>& stems,
                                 const OutputOptions& options) {
  if (!is_there(options.expect_dir)) return {};
  const std::set<std::string> used(stems.begin(), stems.end());
  std::vector<Path> goldens = list_folder(options.expect_dir, {".npy", ".bin", ".raw"});
  std::erase_if(goldens, [&](const Path& golden) { return used.contains(golden.stem()); });
  return goldens;
}

}  // namespace convrun
