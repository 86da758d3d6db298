#include <CLI/CLI.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "commands.h"
#include "exit_status.h"
#include "parsed_flags.h"
#include "report/terminal.h"
#include "sudden_end.h"

namespace convrun {
namespace {

// One value each time, so that a PATH may follow.
void add_repeatable(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                    const std::string& form, const std::string& help) {
  command.add_option(name, values, help)->allow_extra_args(false)->type_name(form);
}

CLI::Option* add_path(CLI::App& command, const std::string& name, Path& path,
                      const std::string& form, const std::string& help) {
  const auto take = [&path, name](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(name, "the path is empty");
    path = text;
  };
  return command.add_option_function<std::string>(name, take, help)->type_name(form);
}

template <typename Target>
CLI::Option* add_amount(CLI::App& command, const std::string& name, Target& target,
                        const std::string& form, const std::string& help) {
  const auto take = [&target, name](double value) {
    if (!std::isfinite(value) || value < 0)
      throw CLI::ValidationError(name, "give a number, 0 or more");
    target = value;
  };
  return command.add_option_function<double>(name, take, help)->type_name(form);
}

void add_comparison_options(CLI::App& command, GivenTolerance& tolerance, Path& diff_image) {
  add_amount(command, "--atol", tolerance.atol, "X", "Absolute tolerance");
  add_amount(command, "--rtol", tolerance.rtol, "X", "Tolerance relative to the expected value");
  add_path(command, "--diff-image", diff_image, "FILE", "Write a PNG heat map of the errors");
}

void add_device_option(CLI::App& command, BackendOptions& backend) {
  command
      .add_option("--device", backend.device,
                  "An index, gpu, cpu, part of a name, or reference; default: "
                  "CONVRUN_DEVICE, or else the best GPU")
      ->type_name("D");
}

void add_report_options(CLI::App& command, ReportOptions& report) {
  command.add_flag("--json", report.json, "Print the JSON report, and nothing else");
  add_path(command, "--csv", report.csv, "FILE", "Write the report as CSV");
  add_path(command, "--junit", report.junit, "FILE", "Write the report as JUnit XML");
  add_path(command, "--html", report.html, "FILE", "Write the report as one self-contained page");
  add_path(command, "--markdown", report.markdown, "FILE",
           "Write the report for a CI job's summary");
  command.add_flag("-q,--quiet", report.quiet, "Print only failures and the summary");
  command.add_flag("--strict", report.strict,
                   "Fail if nothing was compared, or a kernel gives way to another");
}

void add_numbers(CLI::App& command, const std::string& name, std::vector<float>& numbers,
                 const std::string& help) {
  const auto take = [&numbers, name](const std::string& text) {
    numbers = parse_normalization(name, text);
  };
  command.add_option_function<std::string>(name, take, help)->type_name("X[,...]");
}

void add_model_options(CLI::App& command, RunArguments& arguments) {
  add_repeatable(
      command, "--input", arguments.inputs, "[NAME=]FILE",
      "Feed a model's input or inner tensor, or the first layer; a folder runs each file");
  ModelOptions& model = arguments.model;
  add_repeatable(command, "--input-shape", model.input_shapes, "[NAME=]1x3x224x224",
                 "Fix the open sizes of a model's input");
  add_repeatable(command, "--until", model.until, "NAME",
                 "Stop a model at this layer or tensor, which becomes an output");
  add_numbers(command, "--mean", model.mean, "Subtract from a model's image, in pixel units");
  add_numbers(command, "--std", model.deviation, "Then divide it by this");
  command.add_flag("--bgr", model.bgr, "Swap its red and blue first");
  command.add_flag("--skip-unsupported", model.skip_unsupported,
                   "Put random data in place of a model's unsupported operators");
  command.add_option("--rounding", arguments.rounding, join(kRoundingNames.all()))->type_name("R");
}

void add_layer_options(CLI::App& command, RunArguments& arguments) {
  command
      .add_option("PATH", arguments.paths,
                  "A config, a folder of them, - for standard input, or a .tflite or .onnx model")
      ->required()
      ->type_name("");
  add_device_option(command, arguments.backend);
  command.add_option("--kernel", arguments.backend.kernel, "Force a kernel variant, or portable")
      ->type_name("NAME");
  add_model_options(command, arguments);
  add_repeatable(command, "--set", arguments.settings, "KEY=VALUE",
                 "Override a dotted key in every layer");
  add_repeatable(command, "--sweep", arguments.sweeps, "KEY=[V,...]",
                 "Run every combination of the values");
  add_repeatable(command, "--filter", arguments.selection.filters, "GLOB",
                 "Only the layers of these names");
  command.add_option("--shard", arguments.selection.shard, "Only part I of N, counted from 1")
      ->type_name("I/N");
  command.add_flag(
      "--fuse", arguments.run.fuse,
      "Run networks as they would be deployed: layers merge, and only their outputs are kept");
  command.add_flag("--fail-fast", arguments.fail_fast, "Stop at the first layer that fails");
  command.add_flag("--dry-run", arguments.run.dry_run, "Validate, and show shapes and kernels");
  add_report_options(command, arguments.report);
}

void add_output_options(CLI::App& command, RunArguments& arguments) {
  OutputOptions& outputs = arguments.run.outputs;
  add_repeatable(command, "-o,--output", arguments.outputs, "[NAME=]FILE",
                 "Write an output as .npy, .npz, .safetensors, .pb, .csv, .txt, .bin or .png");
  add_path(command, "--output-dir", outputs.output_dir, "DIR",
           "Write every output as DIR/<name>.npy");
  command
      .add_option_function<std::string>(
          "--output-format",
          [&outputs](const std::string& format) { outputs.raw = format == "raw"; },
          "Of --output-dir; raw writes .bin")
      ->check(CLI::IsMember({"npy", "raw"}));
  add_repeatable(command, "--expect", arguments.goldens, "[NAME=]FILE", "The golden of an output");
  add_path(command, "--expect-dir", outputs.expect_dir, "DIR",
           "Goldens, named as --output-dir names them");
  command.add_flag("--check", outputs.check, "Compare every layer with the built-in reference");
  command.add_flag("--update-golden", outputs.update_golden,
                   "Rewrite goldens, and list what changed");
  add_comparison_options(command, outputs.tolerance, arguments.report.heat_map);
}

void add_study_options(CLI::App& command, RunArguments& arguments) {
  command.add_option("--top", arguments.top, "Print the K largest values of the output")
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("K");
  add_path(command, "--labels", arguments.labels, "FILE", "The classes' names, for --top");
  command
      .add_flag("--isolate", arguments.run.isolates, "Each layer reads its inputs from the goldens")
      ->needs("--expect-dir")
      ->excludes("--fuse", "--update-golden");
  add_path(command, "--against", arguments.against, "MODEL",
           "Rank the tensors by their error against another model's");
  add_path(command, "--dump-kernels", arguments.backend.dump_kernels, "DIR",
           "Write each layer's OpenCL source and launches");
  add_path(command, "--kernels-from", arguments.backend.kernels_from, "DIR",
           "Run those files in place of the built-in kernels")
      ->excludes("--dump-kernels");
}

void add_raw_options(CLI::App& command, RawFormat& raw) {
  command.add_option("--dtype", raw.dtype, "The type of raw files")->type_name("TYPE");
  command.add_option("--shape", raw.shape, "The shape of raw files")->type_name("[N,...]");
}

void add_bench_options(CLI::App& command, RunArguments& arguments) {
  add_amount(command, "--time", arguments.backend.bench_ms, "MS",
             "Time to measure each layer; default 100");
  command.add_flag("--cold", arguments.backend.cold,
                   "Rotate buffers, so that no run finds its data cached");
  command.add_flag("--with-host", arguments.backend.with_host,
                   "Count the host's calls, where they take longer than the device");
  CLI::Option* baseline = add_path(command, "--baseline", arguments.baseline, "FILE",
                                   "An earlier --json report to compare with");
  add_amount(command, "--max-slowdown", arguments.max_slowdown, "PCT",
             "Fail layers slower than the baseline by more")
      ->needs(baseline);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      const std::string& example) {
  return *app.add_subcommand(name, help)->footer("Example:\n  convrun " + example);
}

// Beside an installed program, or in the source tree around a built one.
std::string sample_path() {
  const Path sample = "configs/resnet18_stem.json";
  const Path folder = resolved("/proc/self/exe").parent_path();
  for (const Path& root : {folder / CONVRUN_DATA_FROM_PROGRAM, folder / ".."}) {
    if (is_there(root / sample)) return resolved(root / sample);
  }
  return sample;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Runs, checks and times neural networks and their layers on OpenCL devices.",
               "convrun");
  app.set_version_flag("--version", "convrun " CONVRUN_VERSION);
  app.require_subcommand(0, 1);
  app.footer([] { return "Example:\n  convrun run " + sample_path() + " -o maps.png"; });
  int status = kExitOk;

  RunArguments layers;
  // Not through CLI11, which would also fill it for the commands that were not given.
  if (const char* device = std::getenv("CONVRUN_DEVICE")) layers.backend.device = device;
  const auto run_layers = [&](Purpose purpose) {
    layers.backend.purpose = purpose;
    layers.run.times_networks = purpose == Purpose::bench;
    layers.run.outputs.input_replaced = !layers.inputs.empty();
    layers.run.outputs.diff_image = layers.report.heat_map;
    layers.run.outputs.keeps_thumbnails = layers.backend.measures_roof =
        !layers.report.html.empty();
    layers.run.strict = layers.backend.strict = layers.report.strict;
    layers.repeated = command_to_repeat(*app.get_subcommands().front());
    status = run_command(layers);
  };
  CLI::App& run =
      add_command(app, "run", "Run layers, write outputs, check goldens and print timing",
                  "run layer.json --input cat.png -o out.npy --check");
  add_layer_options(run, layers);
  add_output_options(run, layers);
  add_study_options(run, layers);
  run.callback([&] { run_layers(Purpose::run); });

  CLI::App& bench =
      add_command(app, "bench", "Run layers with a warm-up and many timed runs",
                  "bench configs/bench/float16.json --baseline old.json --max-slowdown 5");
  add_layer_options(bench, layers);
  add_output_options(bench, layers);
  add_study_options(bench, layers);
  add_bench_options(bench, layers);
  bench.callback([&] { run_layers(Purpose::bench); });

  CLI::App& tune =
      add_command(app, "tune", "Search the kernels, and remember the fastest for this device",
                  "tune layer.json --budget 30");
  add_layer_options(tune, layers);
  add_amount(tune, "--budget", layers.backend.tune_seconds, "SECONDS",
             "Time to search each layer; default 10");
  tune.callback([&] { run_layers(Purpose::tune); });

  CLI::App& importer =
      add_command(app, "import", "Write a model's layers as configs and .npy files",
                  "import model.tflite --input cat.png -o layers");
  importer.add_option("MODEL", layers.paths, "A .tflite or .onnx file")
      ->required()
      ->expected(1)
      ->type_name("");
  add_path(importer, "-o,--output", layers.run.outputs.output_dir, "DIR", "The folder to write")
      ->required();
  add_model_options(importer, layers);
  importer.callback([&] { status = import_command(layers); });

  CompareArguments files;
  CLI::App& compare = add_command(
      app, "compare", "Compare two tensor files, two folders of them, or two JSON reports",
      "compare out.npy golden.npy --atol 1 --diff-image errors.png");
  add_path(compare, "ACTUAL", files.actual, "", "A tensor file, a folder, or a report")->required();
  add_path(compare, "EXPECTED", files.expected, "", "Its golden, or a second report")->required();
  add_comparison_options(compare, files.tolerance, files.report.heat_map);
  add_raw_options(compare, files.raw);
  add_report_options(compare, files.report);
  compare.callback([&] { status = compare_command(files); });

  bool json = false;
  CLI::App& inspect =
      add_command(app, "inspect", "Describe a tensor, a model or a config, without a device",
                  "inspect model.onnx");
  inspect
      .add_option("FILE", layers.paths, "A tensor file, a picture, a sound, a model or a config")
      ->required()
      ->expected(1)
      ->type_name("");
  add_repeatable(inspect, "--input-shape", layers.model.input_shapes, "[NAME=]1x3x224x224",
                 "Fix the open sizes of a model's input");
  add_raw_options(inspect, files.raw);
  inspect.add_flag("--json", json, "Print the description as JSON");
  inspect.callback([&] {
    const Path path = layers.paths.front();
    const bool has_layers = is_model_file(path) || extension_of(path) == ".json";
    status = has_layers ? inspect_layers(layers, json) : inspect_tensors(path, files.raw, json);
  });

  CLI::App& devices =
      add_command(app, "devices", "List OpenCL devices, and mark the default", "devices");
  devices.add_flag("--json", json, "Print the list as JSON");
  devices.callback([&] { status = devices_command(json); });

  CLI::App& selftest = add_command(app, "selftest", "Check every kernel variant on a device",
                                   "selftest --device gpu");
  add_device_option(selftest, layers.backend);
  selftest.add_option("--kernel", layers.backend.kernel, "Only this variant, or portable")
      ->type_name("NAME");
  selftest.add_flag("--json", json, "Print the report as JSON");
  selftest.callback([&] { status = selftest_command(layers.backend, json); });

  std::string shell;
  CLI::App& completion =
      add_command(app, "completion", "Print a shell's completion script", "completion bash");
  completion.add_option("SHELL", shell)->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  completion.callback([&] { print_line(completion_script(shell, outlines_of(app))); });

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return kExitOk;
    ReportFiles(reports_named_in(app)).write_refusal(Error(error.what(), "See --help."));
    return kExitBadInput;
  }
  if (!app.get_subcommands().empty()) return status;
  std::cerr << app.help();
  return kExitBadInput;
}

}  // namespace
}  // namespace convrun

int main(int argc, char** argv) {
  // A write past a size limit then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  convrun::catch_sudden_ends();
  try {
    const int status = convrun::dispatch(argc, argv);
    convrun::finish_output();
    return convrun::settled(status);
  } catch (const std::exception&) {
    const convrun::Error error = convrun::current_error();
    convrun::print_error(error);
    return convrun::settled(convrun::exit_status(error));
  }
}
