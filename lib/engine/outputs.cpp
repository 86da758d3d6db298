#include "engine/outputs.h"

#include "compare/diagnosis.h"
#include "compare/heat_map.h"
#include "io/image_file.h"
#include "io/picture.h"
#include "io/tensor_file.h"
#include "reference/reference.h"

namespace convrun {
namespace {

namespace fs = std::filesystem;

bool is_there(const Path& path) {
  std::error_code code;
  return fs::exists(path, code);
}

bool is_picture(const Path& path) { return extension_of(path) == ".png"; }

void check_format(const Path& path) {
  for (const std::string_view extension : {".jpg", ".jpeg", ".bmp", ".ppm", ".pgm", ".npz"}) {
    if (extension_of(path) != extension) continue;
    throw Error("convrun does not write this format", "Use .npy, .bin or .png.").in(path.string());
  }
}

// Whichever format is there, starting with that of --output-format.
Path golden_in(const Path& folder, const std::string& stem, bool raw) {
  Path usual = folder / (stem + (raw ? ".bin" : ".npy"));
  for (const Path& path :
       {usual, folder / (stem + ".npy"), folder / (stem + ".bin"), folder / (stem + ".raw")}) {
    if (is_there(path)) return path;
  }
  return usual;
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
  const bool is_image = !is_raw_file(path) && is_image_file(path);
  return is_image && layer.channels_first() ? golden.transposed({0, 3, 1, 2}) : golden;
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
  if (path.has_parent_path()) create_folder(path.parent_path());
  write_tensor_file(path, output);
  return formatted("{}: {}", path.string(), change);
}

}  // namespace

Outputs::Outputs(OutputOptions options, bool many_layers)
    : options_(std::move(options)), many_layers_(many_layers) {}

Destinations Outputs::claim(const Node& node, const std::string& stem, const Step& step) {
  Destinations files;
  const auto add = [&](std::vector<Path>& paths, const Path& flag, const Path& own) {
    const Path& path = node.is_result && !flag.empty() ? flag : own;
    if (!path.empty()) paths.push_back(path);
  };
  add(files.outputs, options_.output, step.output_file);
  add(files.goldens, options_.expect, step.golden_file);
  if (!options_.output_dir.empty()) {
    files.outputs.push_back(options_.output_dir / (stem + (options_.raw ? ".bin" : ".npy")));
  }
  if (!options_.expect_dir.empty()) {
    files.goldens.push_back(golden_in(options_.expect_dir, stem, options_.raw));
  }
  files.diff_image = options_.diff_image;
  if (many_layers_ && !files.diff_image.empty()) {
    files.diff_image = heat_map_path(files.diff_image, stem);
  }

  const auto claim_file = [&](const Path& path, const std::vector<Path>& inputs) {
    check_format(path);
    for (const Path& input : inputs) {
      if (!is_same_file(path, input)) continue;
      throw Error("this layer also reads it, as an input or a golden",
                  "Write the output somewhere else.")
          .in(path.string());
    }
    std::error_code code;
    if (fs::is_other(path, code)) return;  // a pipe or a device takes any number
    const auto [writer, is_new] = writers_.emplace(resolved(path), stem);
    if (!is_new && writer->second != stem) {
      throw Error(formatted("layer {} also writes it", writer->second),
                  "Give each layer its own file.")
          .in(path.string());
    }
  };
  std::vector<Path> read = step.files_read;
  if (options_.update_golden) {
    for (const Path& golden : files.goldens) claim_file(golden, read);
  } else {
    read.insert(read.end(), files.goldens.begin(), files.goldens.end());
  }
  for (const Path& output : files.outputs) claim_file(output, read);
  if (!files.diff_image.empty()) claim_file(files.diff_image, read);
  return files;
}

void Outputs::require_goldens(const Destinations& destinations) const {
  if (options_.update_golden) return;
  for (const Path& golden : destinations.goldens) require_golden(golden);
}

bool Outputs::needs_elements(const Destinations& destinations) const {
  return options_.check || !destinations.outputs.empty() || !destinations.goldens.empty();
}

void Outputs::deliver(const Destinations& destinations, const Step& step, const Tensor& output,
                      const std::function<std::vector<Tensor>()>& inputs,
                      LayerResult& result) const {
  const Layer& layer = step.layer;
  if (!options_.output_dir.empty()) create_folder(options_.output_dir);
  for (const Path& path : destinations.outputs) {
    if (is_picture(path)) {
      write_png(path, draw_picture(output, layer, step.picture, result.notes));
    } else {
      write_tensor_file(path, output);
    }
    if (result.output_file.empty()) result.output_file = path.string();
  }

  bool wants_heat_map = !destinations.diff_image.empty();
  const auto judge = [&](const std::string& against, const Tensor& expected,
                         const GivenTolerance& given, const Origin& origin) {
    Comparison comparison =
        compare(output, expected, tolerance_for(given, output.dtype(), expected, math_of(layer)));
    comparison.against = against;
    if (!comparison.passed())
      comparison.causes = diagnose(output, expected, comparison.tolerance, origin);
    result.comparisons.push_back(comparison);
    if (wants_heat_map && comparison.shapes_match() && (!comparison.passed() || !many_layers_)) {
      write_png(destinations.diff_image,
                draw_heat_map(output, expected, comparison.tolerance, layer.channel_axis));
      wants_heat_map = comparison.passed();
    }
  };
  if (options_.check) {
    judge("reference", run_reference(layer, inputs()), options_.tolerance, {&layer, {}});
  }
  const auto recompute = [&](Rounding rounding) {
    Layer other = layer;
    other.rounding = rounding;
    return run_reference(other, inputs());
  };
  for (const Path& path : destinations.goldens) {
    if (!options_.update_golden) {
      judge(path.string(), read_golden(path, layer),
            options_.tolerance.any() ? options_.tolerance : step.tolerance, {&layer, recompute});
    } else if (result.status() != Status::ok) {
      result.notes.push_back(
          formatted("{} is kept, since the output failed --check.", path.string()));
    } else if (std::string change = update_golden(path, layer, output); !change.empty()) {
      result.updated_goldens.push_back(std::move(change));
    }
  }
}

}  // namespace convrun
