// `inspect` of a model or a config.

#include <algorithm>
#include <set>

#include "commands.h"
#include "exit_status.h"
#include "harness/outline.h"
#include "models/network.h"
#include "report/json_values.h"
#include "report/listing.h"
#include "report/phrases.h"
#include "report/terminal.h"

namespace convrun {
namespace {

struct Contents {
  std::vector<DeclaredInput> inputs;
  std::vector<SkippedOperator> unsupported;
  std::vector<LayerResult> layers;
  std::vector<size_t> outputs;  // of the layers
  std::vector<std::string> notes;
};

// A size for an open axis that most models can take.
constexpr int64_t kTrialSize = 224;

Contents contents_of(RunArguments arguments) {
  Contents contents;
  const Path path = arguments.paths.front();
  if (is_model_file(path)) {
    arguments.model.skip_unsupported = arguments.model.only_lists = true;
    arguments.model.open_size = kTrialSize;
    try {
      const Network network = read_model(path, model_options(arguments));
      contents.inputs = network.declared_inputs;
      contents.unsupported = network.unsupported;
      contents.notes = network.notes;
      std::erase_if(contents.notes, [](const std::string& note) {
        return note.find("random data") != std::string::npos;
      });
      if (network.layers.empty()) return contents;
    } catch (const Error& error) {
      throw error.in(path.string());
    }
  }
  const Batch batch = load_batch(arguments, [](const std::string& /*note*/) {});
  if (batch.front().hides_layers) batch.front().load({});  // throws why
  contents.layers = outline_rows(batch);
  for (size_t place = 0; place < batch.size(); ++place) {
    if (batch[place].is_result || batch[place].output_place) contents.outputs.push_back(place);
  }
  std::ranges::stable_sort(contents.outputs, {},
                           [&](size_t place) { return batch[place].output_place; });
  return contents;
}

const std::string& output_name(const LayerResult& layer) {
  return layer.tensor.empty() ? layer.name : layer.tensor;
}

std::string with_scale(const TensorInfo& info) {
  const Quantization step = info.quantization;
  return formatted("{}{}{}", name_of(info.dtype), shape_text(info.shape),
                   step.has_scale() && !is_float(info.dtype)
                       ? formatted(", scale {}, zero point {}", step.scale, step.zero_point)
                       : "");
}

void print_contents(const Contents& contents) {
  for (const DeclaredInput& input : contents.inputs)
    print_paragraph(formatted("input {}: {}", input.name, with_scale(input.info)));
  for (const size_t place : contents.outputs) {
    const LayerResult& layer = contents.layers[place];
    if (layer.output)
      print_paragraph(formatted("output {}: {}", output_name(layer), with_scale(*layer.output)));
  }
  Listing listing{{{"layer"}, {"output"}, {"MFLOP", true}, {"tensor"}}, {}};
  double operations = 0;
  for (const LayerResult& layer : contents.layers) {
    listing.rows.push_back({layer.name, layer.output ? to_string(*layer.output) : "-",
                            amount(layer.operations / 1e6), layer.tensor});
    operations += layer.operations;
  }
  if (!listing.rows.empty()) listing.print();
  for (const SkippedOperator& op : contents.unsupported) {
    print_paragraph(formatted("unsupported: {}, operator {}, which gives {}", op.description,
                              op.index, join(op.tensors)));
  }
  print_paragraph(formatted("{}, {} MFLOP; {}", counted(std::ssize(contents.layers), "layer"),
                            amount(operations / 1e6),
                            counted(std::ssize(contents.unsupported), "unsupported operator")));
}

JsonObject contents_as_json(const Contents& contents, const std::string& path) {
  JsonObject report{{"format_version", 1}, {"version", CONVRUN_VERSION}, {"file", path}};
  for (const char* list : {"inputs", "outputs", "layers", "unsupported"})
    report[list] = JsonObject::array();
  const auto add_named = [&](const char* list, const std::string& name, const TensorInfo& info) {
    report[list].emplace_back(JsonObject{{"name", name}}).update(json_of(info));
  };
  for (const DeclaredInput& input : contents.inputs) add_named("inputs", input.name, input.info);
  for (const size_t place : contents.outputs) {
    const LayerResult& layer = contents.layers[place];
    if (layer.output) add_named("outputs", output_name(layer), *layer.output);
  }
  for (const LayerResult& layer : contents.layers) {
    JsonObject& entry =
        report["layers"].emplace_back(JsonObject{{"name", layer.name}, {"op", layer.op}});
    if (!layer.tensor.empty()) entry["tensor"] = layer.tensor;
    if (layer.error) entry["error"] = layer.error->what();
    if (!layer.output) continue;
    for (const TensorInfo& input : layer.inputs) entry["inputs"].push_back(json_of(input));
    entry["output"] = json_of(*layer.output);
    entry["operations"] = layer.operations;
  }
  for (const SkippedOperator& op : contents.unsupported) {
    report["unsupported"].push_back({{"op", op.description},
                                     {"index", op.index},
                                     {"tensors", op.tensors},
                                     {"goldens", op.stems}});
  }
  return report;
}

}  // namespace

int inspect_layers(const RunArguments& arguments, bool json) {
  const Contents contents = contents_of(arguments);
  for (const std::string& note : contents.notes) print_note(note);
  if (json) {
    print_line(json_text(contents_as_json(contents, arguments.paths.front())));
  } else {
    print_contents(contents);
  }
  std::set<std::string> said;
  for (const LayerResult& layer : contents.layers) {
    if (layer.error && said.insert(layer.error->what()).second) print_error(*layer.error);
  }
  return said.empty() ? kExitOk : kExitBadInput;
}

}  // namespace convrun
