#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <warpline/error.hpp>
#include <warpline/monitor.hpp>

// The simulator as a library. Each function does what the command of its name does, and the fields of a request are
// that command's options. They print nothing, share no state, and throw InputError or SimulationError. When the monitor
// says stop, a function returns a partial result, or throws Cancelled if it has nothing to show.
namespace warpline::api {

std::string_view version();

/// Files to write the result to. Without `force`, none replaces an input, or any file but an earlier one of its kind.
struct Outputs {
  std::optional<std::filesystem::path> json{};
  std::optional<std::filesystem::path> report{};  ///< The page with charts.
  bool force = false;
};

/// What every result has. Its forms are made when they are called for.
struct Result {
  bool partial = false;  ///< The monitor stopped the work.
  std::vector<std::string> warnings;
  std::function<std::string()> text;  ///< What the command prints.
  std::function<std::string()> json;  ///< Every figure, as --json writes it.
  std::function<std::string()> page;  ///< What --report writes. Unset for a result that has no page.
};

struct LoadRequest {
  std::string machine{};           ///< A preset or a YAML file.
  std::vector<std::string> set{};  ///< Changes, each as "KEY=VALUE".
  Outputs outputs{};
};

struct Machine : Result {
  std::string name;
  std::map<std::string, std::string> keys;  ///< Every key, with its value as a file would have it.
};

/// As `warpline config MACHINE`.
Machine load(const LoadRequest& request, const Monitor& monitor = {});

struct InspectRequest {
  std::filesystem::path trace{};  ///< A .wlt file, the name of a sample, a profile or an Accel-Sim trace.
  bool sectors = false;
  std::optional<std::uint64_t> instructions{};  ///< The launch whose instructions to list.
  Outputs outputs{};
};

struct Trace : Result {
  struct Launch {
    std::string name;
    std::uint64_t blocks = 0;
    std::uint64_t warp_instructions = 0;
  };

  std::vector<Launch> launches;
};

Trace inspect(const InspectRequest& request, const Monitor& monitor = {});

/// Changes to a job that are not changes to its machine.
struct JobChanges {
  std::vector<std::string> speed_up{};  ///< Each as "KERNELS=FACTOR", for kernels that have their time from a profile.
  std::vector<std::filesystem::path> bodies{};  ///< Captures, whose kernels are simulated in place of such times.
  std::optional<std::string> algorithm{};       ///< Of every all-reduce.
};

struct ConvertRequest {
  std::vector<std::filesystem::path> inputs{};  ///< One trace of any kind, or the profiles of one job.
  std::filesystem::path output{};
  JobChanges changes{};
  Outputs outputs{};
};

struct Conversion : Result {
  std::uint64_t bytes = 0;
};

Conversion convert(const ConvertRequest& request, const Monitor& monitor = {});

struct ExportRequest {
  std::filesystem::path trace{};
  std::filesystem::path folder{};
  std::string format = "accel-sim";  ///< Or "chakra".
  std::optional<std::string> kernels{};
  std::optional<std::string> machine{};
  std::vector<std::string> set{};
  bool sample = false;
  JobChanges changes{};
  Outputs outputs{};
};

struct Export : Result {
  std::vector<std::filesystem::path> files;  ///< For Accel-Sim, only the kernel list.
  std::vector<std::string> losses;           ///< What the format could not express.
};

/// As `warpline export`.
Export export_trace(const ExportRequest& request, const Monitor& monitor = {});

/// How to simulate.
struct ReplayOptions {
  std::optional<std::string> kernels{};  ///< Ranges of launches such as "0,4-7", or a regular expression.
  bool cold = false;
  bool strict = false;
  bool sample = false;
  std::optional<unsigned> threads{};  ///< Without it, one for each core.
  bool no_cache = false;              ///< A sampled run neither reads outcomes from the disk nor leaves them there.
};

/// Of a machine and a trace, or else of a scenario.
struct RunRequest {
  std::string machine{};
  std::filesystem::path trace{};
  std::string scenario{};  ///< A preset or a YAML file.
  std::vector<std::string> set{};
  ReplayOptions options{};
  bool with_page = false;  ///< Records what the page shows, even without `outputs.report`.
  Outputs outputs{};
  std::optional<std::filesystem::path> timeline{};
  std::optional<std::string> timeline_limit{};  ///< Such as "128MiB".
  unsigned hottest = 0;  ///< How many of each kernel's instructions and source lines the text and the JSON list.
  JobChanges changes{};  ///< Of a lone trace, as is the next.
  std::optional<std::string> launch{};  ///< "recorded", "stream" or "graph".
  bool every_launch = false;  ///< A long run lists each launch and transfer too, and does not put like ones together.
};

struct Run : Result {
  struct Kernel {
    std::string name;
    std::string tenant;          ///< Empty for a lone trace.
    std::uint64_t launches = 1;  ///< More than one when it stands for its like.
    double start_ns = 0;
    double duration_ns = 0;
    std::int64_t cycles = 0;
    std::string bound;
  };

  double time_ns = 0;
  double gpu_time_ns = 0;  ///< The part of it in which a GPU or a link worked.
  bool host_bound = false;
  std::map<std::string, std::int64_t> counters;  ///< By path, such as "dram.read_bytes".
  std::vector<Kernel> kernels;
};

Run run(const RunRequest& request, const Monitor& monitor = {});

struct CompareRequest {
  std::string machine{};
  std::vector<std::filesystem::path> traces{};  ///< One for each tenant.
  std::vector<std::string> set{};
  unsigned repeat = 3;
  std::string rank = "gpu-time";
  bool strict = false;
  bool with_page = false;
  Outputs outputs{};
};

struct Comparison : Result {
  struct Mechanism {
    std::string sharing;
    double time_ns = 0;
    double gpu_time_ns = 0;
  };

  std::vector<Mechanism> ranking;  ///< Those that ran to their end, the best first.
};

Comparison compare(const CompareRequest& request, const Monitor& monitor = {});

struct SweepRequest {
  std::vector<std::string> inputs{};  ///< Scenarios, or a machine or a sweep file and then traces.
  std::filesystem::path folder{};     ///< For the results. Those already there are reused.
  std::vector<std::string> vary{};    ///< Each as "KEY=A,B".
  std::vector<std::string> set{};
  std::vector<std::string> baseline{};
  std::optional<unsigned> sample{};
  std::optional<unsigned> seed{};
  std::optional<std::string> rank{};
  std::optional<std::string> kernels{};
  bool cold = false;
  bool strict = false;
  std::optional<unsigned> jobs{};
  std::optional<std::string> memory{};
  bool slurm = false;
  std::vector<std::string> slurm_options{};
  unsigned max_points = 1000;
  bool own_hosts = false;
  bool per_kernel = false;
  Outputs outputs{};
  bool reuse = false;
};

struct Sweep : Result {
  struct Point {
    std::map<std::string, std::string> values;
    std::optional<double> gain;  ///< Over the baseline. Nothing unless all its runs ended.
  };

  std::vector<Point> ranking;  ///< The best first.
  std::size_t failed_runs = 0;
};

/// Each run is a process of the `warpline` command that was installed with this library.
Sweep sweep(const SweepRequest& request, const Monitor& monitor = {});

struct AdviseRequest {
  std::string scenario{};
  std::vector<std::string> set{};
  unsigned step = 10;
  bool exhaustive = false;
  unsigned max_layouts = 1000;
  ReplayOptions options{};
  std::optional<unsigned> jobs{};
  Outputs outputs{};
  std::string rank = "share";  ///< Or "energy".
};

struct Advice : Result {
  struct Layout {
    std::string sharing;
    std::vector<std::string> shares;  ///< For each tenant, such as "3g.40gb" or "70%".
  };

  std::vector<Layout> layouts;  ///< Those that meet the targets, the recommended one first.
};

Advice advise(const AdviseRequest& request, const Monitor& monitor = {});

struct ValidateRequest {
  std::string machine{};
  std::vector<std::filesystem::path> traces{};  ///< Without any, the application suite.
  std::vector<std::string> set{};
  std::vector<std::filesystem::path> ncu{};
  std::optional<std::filesystem::path> suite{};
  std::vector<std::string> only{};
  std::optional<std::string> gpu{};
  bool cold = false;
  bool counts = false;
  bool ranges = false;
  bool sample = false;
  std::optional<unsigned> jobs{};
  unsigned worst = 10;
  std::optional<std::filesystem::path> plot{};
  Outputs outputs{};
};

/// Errors are fractions of the measured figure. Those of a profile are in the time of its steps.
struct Validation : Result {
  std::size_t kernels = 0;
  double mean_error = 0;                   ///< In time; zero with `counts`.
  double p90_error = 0;                    ///< Likewise. Of fewer than ten kernels, the largest error.
  std::size_t count_misses = 0;            ///< With `counts`: the kernels that are over 1% off.
  bool is_complete = true;                 ///< Every launch was compared.
  std::optional<std::string> failure;      ///< Why the first replay that failed did so.
  std::optional<double> collective_error;  ///< Of a profile that has collectives.
};

Validation validate(const ValidateRequest& request, const Monitor& monitor = {});

}  // namespace warpline::api
