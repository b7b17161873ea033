#include "traces/capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <thread>

#include "sim/config/list_text.hpp"
#include "sim/text.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/interrupt.hpp"
#include "tools/cli/options.hpp"
#include "tools/cli/progress.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/kernel_names.hpp"
#include "tools/common/kernel_selection.hpp"
#include "tools/common/machine_keys.hpp"
#include "tools/common/outputs.hpp"
#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "traces/wlt/trace_reader.hpp"

namespace warpline::cli {
namespace {

/// What `capture` and `derive` both take.
struct DerivationOptions {
  std::filesystem::path output;
  capture::Range range;
  std::optional<std::string> kernels;
  std::optional<unsigned> threads;
  std::optional<double> give_up_after;
  bool force = false;
};

struct CaptureOptions : DerivationOptions {
  std::vector<std::string> program;
  bool no_times = false;
  bool add_times = false;
  std::optional<std::string> sm_counts;
  std::optional<std::string> no_gpu;
  std::optional<unsigned> gpus;
  std::optional<std::string> ranks;
  std::optional<std::string> mesh;
  std::optional<std::filesystem::path> keep_inputs;
  std::optional<unsigned> keep_ahead;
};

struct DeriveAgainOptions : DerivationOptions {
  std::filesystem::path inputs;
};

/// Throws `complaint` unless `list` is numbers from `least` to `most` with `separator` between them.
std::vector<std::uint32_t> parse_numbers(const std::string& list, char separator, unsigned least, unsigned most,
                                         const std::string& complaint) {
  std::vector<std::uint32_t> numbers;
  std::istringstream items(list + separator);
  for (std::string item; std::getline(items, item, separator);) {
    unsigned number = 0;
    try {
      parse_argument(std::string(trim(item)), number);
    } catch (const InputError&) {
      throw InputError(complaint);
    }
    if (number < least || number > most) throw InputError(complaint);
    numbers.push_back(number);
  }
  return numbers;
}

std::vector<std::uint32_t> distinct(std::vector<std::uint32_t> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

capture::StandIns stand_in_settings(const CaptureOptions& given) {
  constexpr unsigned kMostGpus = 4096;
  constexpr std::size_t kMostAxes = 8;
  if (given.ranks && !given.gpus) throw InputError("--ranks needs --gpus, the size of the whole job");
  if (given.mesh && !given.ranks)
    throw InputError("--mesh needs --ranks; when every rank runs, they tell their groups");
  if (!given.gpus) return {};
  const unsigned gpus = *given.gpus;
  if (gpus == 0 || gpus > kMostGpus) throw InputError(fmt::format("--gpus must be from 1 to {}", kMostGpus));
  if (given.add_times || given.sm_counts) throw InputError("--gpus does not combine with --add-times or --sms");
  capture::StandIns stand_ins{gpus};
  if (given.ranks) {
    const std::string complaint =
        fmt::format("--ranks '{}': give ranks below {} with commas, as in 0,4", *given.ranks, gpus);
    stand_ins.running = distinct(parse_numbers(*given.ranks, ',', 0, gpus - 1, complaint));
    if (stand_ins.running.front() != 0)
      throw InputError("--ranks must include 0, for which the others wait when they start");
  }
  if (given.mesh) {
    const std::string complaint =
        fmt::format("--mesh '{}': give sizes that multiply to {}, outermost first, as in 2x4", *given.mesh, gpus);
    const auto& sizes = stand_ins.mesh.sizes = parse_numbers(*given.mesh, 'x', 1, gpus, complaint);
    if (sizes.size() > kMostAxes || std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<>()) != gpus)
      throw InputError(complaint);
  }
  return stand_ins;
}

/// Shows the program the machine's GPUs, or as many of them as --gpus says.
void emulate(const models::MachineSpec& machine, capture::Options& options) {
  constexpr unsigned kBitsPerStack = 1024;
  if (machine.sm.architecture < capture::kOldestSmVersion) {
    throw InputError(fmt::format("{} is sm_{}, whose code capture cannot read; capture for a100, and replay that on {}",
                                 machine.name, machine.sm.architecture, machine.name));
  }
  const unsigned bus_bits = machine.dram.stacks * kBitsPerStack;
  options.stand_ins.emulated = {.name = machine.name,
                                .sm_version = machine.sm.architecture,
                                .gpc_sizes = machine.gpc.sizes,
                                .sm_clock = machine.sm.clock,
                                .memory_clock = Frequency(machine.dram.bandwidth.count() * 8 / bus_bits / 2),
                                .bus_bits = bus_bits,
                                .memory = machine.dram.size,
                                .l2 = machine.l2.size,
                                .warps_per_sm = machine.sm.max_warps,
                                .blocks_per_sm = machine.sm.max_blocks,
                                .registers_per_sm = machine.sm.registers,
                                .shared_per_sm = kibibytes(std::ranges::max(machine.shared.carveouts_kib)),
                                .reserved_shared = machine.shared.reserved_per_block,
                                .host_threads = options.threads};
  if (options.stand_ins.gpus == 0) options.stand_ins.gpus = machine.interconnect.gpus();
  options.measure_times = false;
  options.emulator = find_built("traces/emulator/emulator",
                                "build Warpline on a machine with the CUDA Toolkit, 13 or later, and its CUPTI") /
                     "libcuda.so.1";
}

capture::Options derivation_settings(const DerivationOptions& given) {
  if (given.threads == 0U) throw InputError("--threads must be at least 1");
  check_outputs({{"-o", given.output, trace_output("an earlier capture", "capture")}}, {}, given.force);
  capture::Options options{.output = given.output,
                           .range = given.range,
                           .threads = given.threads.value_or(std::max(1U, std::thread::hardware_concurrency()))};
  const traces::LaunchSelection selection =
      given.kernels ? parse_kernel_selection(*given.kernels) : traces::LaunchSelection();
  options.range.kernels = selection.test;
  if (selection.range) {
    if (selection.range->first != 0 || selection.range->last != traces::RangeChoice().last)
      throw InputError({.option = "--kernels"},
                       "a capture takes every pass through a range; choose among them in 'run'");
    if (options.range.nvtx)
      throw InputError({.option = "--kernels"}, "--nvtx-range names a range too; give one of them");
    options.range.nvtx = selection.range->name;
  }
  if (given.give_up_after) {
    if (!(*given.give_up_after > 0)) throw InputError("--give-up-after must be a positive number of seconds");
    options.give_up_after = std::chrono::duration<double>(*given.give_up_after);
  }
  return options;
}

capture::Options capture_settings(const CaptureOptions& given) {
  if (given.add_times && (given.no_times || given.sm_counts)) {
    throw InputError("--add-times only times a trace that exists; leave out --no-times and --sms");
  }
  if (given.keep_ahead && !given.keep_inputs) throw InputError("--keep-ahead needs --keep-inputs");
  capture::Options options = derivation_settings(given);
  options.program = given.program;
  options.measure_times = !given.no_times;
  if (given.sm_counts) {
    const std::string complaint =
        fmt::format("--sms '{}': give positive numbers with commas, as in 16,32,64", *given.sm_counts);
    config::refuse_ambiguous_commas(*given.sm_counts);
    options.sm_counts = distinct(parse_numbers(*given.sm_counts, ',', 1, ~0U, complaint));
  }
  options.stand_ins = stand_in_settings(given);
  if (given.no_gpu) {
    if (given.add_times || given.sm_counts) throw InputError("--no-gpu does not combine with --add-times or --sms");
    emulate(load_machine(*given.no_gpu).spec, options);
  }
  options.inputs_folder = given.keep_inputs;
  if (given.keep_ahead) options.keep_ahead = mebibytes(*given.keep_ahead);
  options.recorder = find_built("traces/recorder/libwarpline_recorder.so",
                                "build Warpline on a machine with the CUDA Toolkit, 12.4 or later, and its CUPTI");
  options.preload = find_built("traces/recorder/libwarpline_preload.so", "build the target warpline_recorder");
  return options;
}

/// Standard output belongs to the traced program.
void tell_user(const std::string& message) { fmt::print(stderr, "warpline: {}\n", printable(message)); }

/// Shows how far a capture has come: on a terminal as one line, and in a log now and then.
class CaptureProgress {
 public:
  void operator()(const capture::Progress& progress, const std::string& kernel, double fraction) {
    constexpr std::chrono::milliseconds kRedrawInterval(200);
    constexpr std::chrono::seconds kLogInterval(20);
    const Clock::time_point now = Clock::now();
    if (fraction == 0) kernel_start_ = now;
    if (now - shown_ < (on_terminal_ ? kRedrawInterval : kLogInterval)) return;
    shown_ = now;
    std::string text =
        fmt::format("{} launches, {} distinct", format_count(progress.launches), format_count(progress.executed));
    if (fraction < 1)
      text += "; " + describe_progress("deriving", fraction, now - kernel_start_) + " of " + short_kernel_name(kernel);
    on_terminal_ ? line_->show(text) : tell_user(text);
  }

  void clear() const { line_->clear(); }

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_ = can_redraw();
  std::shared_ptr<ProgressLine> line_ = std::make_shared<ProgressLine>("");
  Clock::time_point shown_ = Clock::now();
  Clock::time_point kernel_start_;
};

capture::Console capture_console(const InterruptGuard& interrupt) {
  const CaptureProgress progress;
  const auto below_progress = [progress](auto say) {
    return [progress, say](const std::string& message) {
      progress.clear();
      say(message);
    };
  };
  return {below_progress(console_warnings()), below_progress(tell_user), progress, interrupt.flag()};
}

void summarise_capture(const std::filesystem::path& file, const capture::Console& console) {
  if (!std::filesystem::is_regular_file(file)) return;
  const traces::TraceReader trace(file);
  std::uint64_t launches = 0;
  std::uint64_t instructions = 0;
  for (const traces::Command& command : trace.commands()) {
    if (const auto* launch = std::get_if<traces::Launch>(&command.what)) {
      ++launches;
      instructions += trace.totals(launch->kernel).warp_instructions;
    }
  }
  std::set<std::string> approximate;
  for (traces::KernelId id = 0; id < trace.kernel_count(); ++id) {
    const traces::Kernel kernel = trace.kernel(id);
    if (kernel.approximations.empty() || !approximate.insert(kernel.name).second) continue;
    console.warn(fmt::format("{} is approximate: {}", short_kernel_name(kernel.name), kernel.approximations.front()));
  }
  console.tell(fmt::format("wrote {} ({}): {} launch{}, {} warp instructions", file.string(),
                           format_size(Bytes(static_cast<std::int64_t>(std::filesystem::file_size(file)))),
                           format_count(launches), launches == 1 ? "" : "es", format_count(instructions)));
}

int run_capture(const CaptureOptions& given) {
  const capture::Options options = capture_settings(given);
  const InterruptGuard interrupt;
  const capture::Console console = capture_console(interrupt);
  const capture::Outcome outcome = (given.add_times ? capture::add_times : capture::capture_program)(options, console);
  if (const capture::Progress& progress = outcome.progress; progress.launches != 0) {
    const std::string presumed =
        fmt::format(", {} of them by their first and last blocks alone", format_count(progress.presumed));
    console.tell(fmt::format("derived {} of {} launches; the rest were known{}", format_count(progress.executed),
                             format_count(progress.launches), progress.presumed != 0 ? presumed : ""));
  }
  if (outcome.wrote_trace) summarise_capture(options.output, console);
  return interrupt.interrupted() ? kInterrupted : outcome.exit_code;
}

ExitCode run_derive_again(const DeriveAgainOptions& given) {
  capture::Options options = derivation_settings(given);
  options.inputs_folder = given.inputs;
  const InterruptGuard interrupt;
  const capture::Console console = capture_console(interrupt);
  capture::derive_from_inputs(options, console);
  summarise_capture(options.output, console);
  return interrupt.interrupted() ? kInterrupted : kSuccess;
}

void add_derivation_options(Command& command, DerivationOptions& options) {
  command.option("-o,--output", "TRACE", options.output, "The .wlt file to write").required();
  command.option("--kernels", "RANGE|REGEX", options.kernels, "Only these launches, such as 0,4-7,20- or gemm");
  command.option("--threads", "N", options.threads, "Threads to derive with (default: one for each core)");
  command.option("--give-up-after", "SECONDS", options.give_up_after, "Leave out a launch that takes longer to derive");
  add_force_option(command, options.force);
}

void add_capture_command(Command& command) {
  CaptureOptions& options = command.runs(run_capture);
  add_derivation_options(command, options);
  command.flag("--profiler-range", options.range.profiler, "Only between cudaProfilerStart and cudaProfilerStop");
  command.option("--nvtx-range", "NAME", options.range.nvtx, "Only within NVTX ranges of this name");
  command.option("--no-gpu", "MACHINE", options.no_gpu,
                 "Run the kernels on the CPU, and show the program this machine");
  command.option("--gpus", "N", options.gpus, "Show the program N GPUs, with stand-ins if the machine has fewer");
  command.option("--ranks", "LIST", options.ranks, "Run only these ranks, such as 0 or 0,4, to stand for all");
  command.option("--mesh", "SHAPE", options.mesh, "With --ranks, the job's shape, outermost first, such as 2x4");
  command.flag("--no-times", options.no_times, "Skip the two further runs, which measure kernel and host times");
  command.flag("--add-times", options.add_times, "Only measure times on this GPU, and add them to TRACE");
  command.option("--sms", "LIST", options.sm_counts, "Also capture as if the GPU had so many SMs, such as 16,32,64");
  command.option("--keep-inputs", "FOLDER", options.keep_inputs,
                 "Keep each launch's code and data for `warpline derive`");
  command.option("--keep-ahead", "MIB", options.keep_ahead,
                 "Keep this much more of a launch's data than is read (default: 4)");
  command.trailing("PROGRAM [ARGS...]", options.program);
  command.example("warpline capture -o step.wlt -- python train.py", "Captures a whole run, with its measured times.");
  command.example("warpline capture --gpus 8 -o job.wlt -- torchrun --nproc-per-node 8 train.py",
                  "Captures a job of 8 GPUs on one.");
  command.example("warpline capture --no-gpu h100 -o app.wlt -- ./app",
                  "Needs no GPU, for a program that was built with nvcc -arch=sm_90 -cudart shared.");
  command.example("warpline capture -o step.wlt --nvtx-range step --sms 16,32 -- ./app",
                  "Captures one range, also with the kernels that its libraries choose for 16 and 32 SMs.");
}

void add_derive_command(Command& command) {
  DeriveAgainOptions& options = command.runs(run_derive_again);
  command.positional("FOLDER", options.inputs, "What `warpline capture --keep-inputs` kept");
  add_derivation_options(command, options);
  command.example("warpline derive inputs -o gemm.wlt --kernels gemm", "Derives some launches again.");
}

}  // namespace

void register_capture(CommandLine& command_line) {
  add_capture_command(command_line.add("capture", "Record a CUDA program's work as a trace"));
  add_derive_command(command_line.add("derive", "Write a captured trace again from its kept inputs, without a GPU"));
}

}  // namespace warpline::cli
