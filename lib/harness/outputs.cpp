#include "harness/outputs.h"

#include <algorithm>

#include "compare/diagnosis.h"
#include "compare/heat_map.h"
#include "harness/goldens.h"
#include "harness/real_values.h"
#include "io/image_file.h"
#include "io/picture.h"
#include "io/tensor_file.h"

namespace convrun {
namespace {

// For describing its output in files, and not for computing.
Layer in_order(Layer layer, const std::vector<size_t>& order) {
  const Shape shape = layer.output.shape;
  const size_t channel_axis = layer.channel_axis;
  for (size_t axis = 0; axis < order.size(); ++axis) {
    layer.output.shape[axis] = shape[order[axis]];
    if (order[axis] == channel_axis) layer.channel_axis = axis;
  }
  return layer;
}

// Such a file may be the user's only copy, or the same output from an earlier run.
void require_unchanged(const Path& path, const Tensor& output) {
  try {
    const Tensor old = read_tensor_file(path, {std::nullopt, output.dtype(), output.shape()});
    if (old.dtype() == output.dtype() && compare(output, old, {}).passed()) return;
  } catch (const Error&) {
    // Then it holds something else.
  }
  throw Error("a later layer reads this file, and the output would change it",
              R"(Write it somewhere else, delete it, or pass the tensor on with "from".)")
      .in(path.string());
}

void write_outputs(const Destinations& destinations, const Layer& layer,
                   const PictureOptions& picture, const Tensor& output, LayerResult& result) {
  for (const Path& path : destinations.outputs) {
    if (is_picture(path)) {
      write_png(path, draw_picture(output, layer, picture, result.notes));
    } else {
      write_tensor_file(path, output, destinations.name);
    }
    if (result.output_file.empty()) result.output_file = path.string();
  }
}

void blame_replaced_input(Comparison& failure, const OutputOptions& options,
                          const Path& own_golden) {
  if (!options.input_replaced || failure.against != own_golden) return;
  failure.causes.emplace_back(
      "--input replaced the input, and this golden is still the config's. Name another with "
      "--expect, or drop it with --set expect=null");
}

bool deserves_heat_map(const Comparison& comparison, bool maps_a_match, const LayerResult& result) {
  if (!comparison.shapes_match()) return false;
  return comparison.passed() ? maps_a_match : result.status() != Status::mismatch;
}

}  // namespace

FileClaims files_read_by(const Batch& batch, const std::vector<std::string>& stems,
                         const OutputOptions& options) {
  FileClaims claims;
  for (size_t place = 0; place < batch.size(); ++place) {
    const Entry& entry = batch[place];
    for (const Path& source : entry.files.sources) claims.will_read(source);
    for (const Path& tensor : entry.files.tensors) claims.will_read(tensor, place + 1);
    if (options.update_golden) continue;
    for (const Path& golden : goldens_of(entry, stems[place], options))
      claims.will_read(golden, place + 1);
  }
  return claims;
}

Outputs::Outputs(OutputOptions options, FileClaims claims, bool many_layers)
    : options_(std::move(options)),
      claims_(std::move(claims)),
      many_layers_(many_layers),
      heat_maps_(options_.diff_image) {}

Destinations Outputs::claim(const Entry& entry, size_t place, const std::string& stem,
                            const LoadedLayer& loaded) {
  Destinations files{entry.given.outputs,
                     {},
                     goldens_of(entry, stem, options_),
                     stem,
                     entry.file_order,
                     entry.tensor.empty() ? stem : entry.tensor,
                     entry.files.golden};
  if (auto watchers = options_.watchers.extract(place))
    files.watchers = std::move(watchers.mapped());
  // The report names the first output, so those of the command line lead.
  if (!options_.output_dir.empty()) {
    files.outputs.push_back(options_.output_dir / (stem + (options_.raw ? ".bin" : ".npy")));
  }
  if (entry.given.outputs.empty() && !loaded.output_file.empty())
    files.outputs.push_back(loaded.output_file);

  const std::string writer = "layer " + stem;
  for (const Path& output : files.outputs) {
    check_output_name(output);
    const bool is_read_later = claims_.claim(output, writer, place + 1);
    std::error_code code;
    if (is_read_later && std::filesystem::is_regular_file(output, code))
      files.kept.push_back(output);
  }
  for (const Path& kept : files.kept) std::erase(files.outputs, kept);
  if (!options_.update_golden) return files;
  for (const Path& golden : files.goldens) {
    check_output_name(golden);
    // In an imported model, a layer's own golden is the next one's input.
    const auto is_golden = [&](const Path& path) { return resolved(path) == resolved(golden); };
    const bool may_feed =
        golden == entry.files.golden && std::ranges::none_of(entry.files.tensors, is_golden);
    claims_.claim(golden, writer, may_feed ? 0 : SIZE_MAX);
  }
  return files;
}

void Outputs::require_goldens(const Destinations& destinations) const {
  if (options_.update_golden) return;
  for (const Path& golden : destinations.goldens) require_golden(golden);
}

bool Outputs::needs_elements(const Destinations& destinations) const {
  return options_.check || has_comparison_flags() || destinations.takes_elements();
}

void Outputs::deliver(const Destinations& destinations, const LoadedLayer& loaded,
                      const Tensor& computed, const Oracle& oracle, LayerResult& result) {
  const Tensor output = in_file_order(computed, destinations.order);
  const Layer layer = in_order(loaded.layer, destinations.order);
  Tensor heat_map;  // of the first comparison that fails, or else of the first
  const auto judge = [&](const std::string& against, const Tensor& expected, Tolerance tolerance,
                         const Provenance& provenance, const Tensor& remainder = {}) {
    Comparison comparison = compare(output, expected, tolerance, {{}, remainder});
    comparison.against = against;
    const bool wants_thumbnail = options_.keeps_thumbnails && !comparison.passed();
    if ((!options_.diff_image.empty() || wants_thumbnail) &&
        deserves_heat_map(comparison, !many_layers_ && heat_map.empty(), result)) {
      heat_map = draw_heat_map(output, expected, comparison.tolerance, layer.channel_axis);
      if (wants_thumbnail) result.heat_map_png = heat_map_thumbnail(heat_map);
    }
    if (!comparison.passed()) {
      comparison.causes = diagnose(output, expected, comparison.tolerance, provenance);
      blame_replaced_input(comparison, options_, destinations.own_golden);
    }
    result.comparisons.push_back(comparison);
  };
  const auto tolerance_by = [&](const GivenTolerance& given, const Tensor& expected) {
    return tolerance_for(given, output.dtype(), expected, math_of(layer));
  };
  const auto recompute = [&](Rounding rounding) {
    return in_file_order(oracle(rounding).tensor, destinations.order);
  };
  if (options_.check) {
    Expectation expected = oracle(std::nullopt);
    if (options_.tolerance.any())
      expected = {expected.tensor, tolerance_by(options_.tolerance, expected.tensor)};
    judge("reference", in_file_order(expected.allowing_for(computed), destinations.order),
          expected.tolerance, {&layer, {}});
  }
  if (!options_.update_golden) {
    for (const Path& path : destinations.goldens) {
      ComparedTensor golden = read_golden(path, layer);
      reconcile(golden, {output});
      judge(path.string(), golden.values,
            tolerance_by(options_.tolerance.any() ? options_.tolerance : loaded.tolerance,
                         golden.values),
            {&layer, recompute}, golden.remainder);
    }
  }

  if (result.was_judged()) warn_if_all_nan(output, result);
  if (result.comparisons.empty() && !many_layers_ && has_comparison_flags()) {
    result.notes.emplace_back(
        "warning: nothing was compared, so --atol, --rtol and --diff-image have no effect. Add "
        "--expect or --check.");
  }

  for (const Path& path : destinations.kept) require_unchanged(path, output);
  if (!options_.output_dir.empty()) create_folder(options_.output_dir);
  write_outputs(destinations, layer, loaded.picture, output, result);
  if (!heat_map.empty() && !options_.diff_image.empty())
    heat_maps_.write(destinations.stem, heat_map, claims_, result);
  if (options_.update_golden) update_goldens(destinations.goldens, layer, output, result);
  for (const Watcher& watch : destinations.watchers) watch(computed, loaded.layer.output, result);
}

}  // namespace convrun
