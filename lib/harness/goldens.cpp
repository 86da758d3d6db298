#include "harness/goldens.h"

#include <set>

#include "harness/real_values.h"
#include "io/image_file.h"
#include "io/picture.h"
#include "io/tensor_file.h"

namespace convrun {
namespace {

std::string update_golden(const Path& path, const Layer& layer, const Tensor& output) {
  if (is_picture(path))
    throw Error("a picture cannot hold a golden", "Use .npy.").in(path.string());
  std::string change = "created";
  try {
    const Tensor old = read_golden(path, layer).values;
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

std::vector<Path> goldens_in(const Path& folder, const std::string& stem) {
  std::vector<Path> paths{folder / (stem + ".npy"), folder / (stem + ".bin"),
                          folder / (stem + ".raw")};
  std::erase_if(paths, [](const Path& path) { return !is_there(path); });
  return paths;
}

std::vector<Path> goldens_of(const Entry& entry, const std::string& stem,
                             const OutputOptions& options) {
  std::vector<Path> goldens = entry.given.goldens;
  if (goldens.empty()) goldens = {entry.files.golden};
  // A new set of goldens does not cost the config its own.
  if (options.update_golden && !options.expect_dir.empty()) std::erase(goldens, entry.files.golden);
  if (!options.expect_dir.empty()) {
    const std::vector<Path> found = goldens_in(options.expect_dir, stem);
    goldens.insert(goldens.end(), found.begin(), found.end());
    const bool is_helper = entry.in_model && entry.tensor.empty();
    if (found.empty() && !is_helper)
      goldens.push_back(options.expect_dir / (stem + (options.raw ? ".bin" : ".npy")));
  }
  std::erase(goldens, Path());
  return goldens;
}

void require_golden(const Path& path) {
  if (is_there(path)) return;
  throw Error("this golden is missing", "Check the path, or make it with --update-golden.")
      .in(path.string());
}

ComparedTensor read_golden(const Path& path, const Layer& layer) {
  require_golden(path);
  ComparedTensor golden =
      read_compared(path, {std::nullopt, layer.output.dtype, layer.output.shape});
  if (is_image_file(path) && layer.channels_first())
    golden.values = golden.values.transposed({0, 3, 1, 2});
  return golden;
}

Tensor golden_as_output(const Path& folder, const std::string& stem, const TensorInfo& output,
                        const std::vector<size_t>& order) {
  const std::vector<Path> paths = goldens_in(folder, stem);
  if (paths.empty()) return {};
  Shape shape = output.shape;
  std::vector<size_t> back(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis) {
    shape[axis] = output.shape[order[axis]];
    back[order[axis]] = axis;
  }
  try {
    const Tensor golden = read_tensor_file(paths.front(), {output.dtype, output.dtype, shape});
    return golden.shape() == shape ? in_file_order(golden, back) : Tensor();
  } catch (const Error&) {
    return {};  // the layer's own comparison says why
  }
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

std::vector<Path> unused_goldens(const std::vector<std::string>& stems, const Path& folder,
                                 const FileClaims& claims) {
  if (!is_there(folder)) return {};
  std::set<Path> used;
  for (const std::string& stem : stems) {
    for (const Path& golden : goldens_in(folder, stem)) used.insert(golden);
  }
  std::vector<Path> files = list_tree(folder);
  std::erase_if(files, [&](const Path& file) {
    return !may_hold_tensor(file) || used.contains(file) || claims.is_read(file);
  });
  return files;
}

}  // namespace convrun
