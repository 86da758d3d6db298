#include "commands.h"
#include "exit_status.h"
#include "report/terminal.h"

namespace convrun {

int import_command(const RunArguments& arguments) {
  const Path& folder = arguments.run.outputs.output_dir;
  const ImportSummary summary =
      import_model(arguments.paths.front(), model_options(arguments), folder);
  for (const std::string& note : summary.notes) print_note(note);
  const auto list = [&](const std::string& name, const std::string& contents) {
    print_line(printable(formatted("wrote {}: {}", (folder / name).string(), contents)));
  };
  list("network.json", "the whole model");
  list("layers", formatted("{}, each with {}", counted(summary.layers, "layer"),
                           summary.has_goldens ? "its real input and a golden" : "a random input"));
  if (summary.has_multipliers) list("multipliers.csv", "the 8-bit layers' multipliers and shifts");
  return kExitOk;
}

}  // namespace convrun
