// The module warpline._core: the library's functions, with requests as dictionaries. The package around it gives them
// their keywords and their typed results.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <atomic>
#include <mutex>
#include <warpline/api.hpp>

namespace warpline::python {
namespace {

namespace py = pybind11;

/// Lets Python's main thread follow and stop work on another thread, which then never needs the GIL.
class Watch {
 public:
  Monitor monitor() {
    return {.go_on = [this](std::string_view activity, double fraction, std::string_view /*detail*/) {
      const std::scoped_lock lock(mutex_);
      progress_ = {std::string(activity), fraction};
      return !stopped_;
    }};
  }
  std::pair<std::string, double> progress() {
    const std::scoped_lock lock(mutex_);
    return progress_;
  }
  void stop() { stopped_ = true; }

 private:
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::pair<std::string, double> progress_;
};

/// Traces and file names may hold bytes that are not UTF-8.
py::object text_of(const std::string& bytes) { return py::bytes(bytes).attr("decode")("utf-8", "backslashreplace"); }

/// Copies the items of a dictionary into fields. An absent one, or None, leaves the library's default.
class Fields {
 public:
  explicit Fields(py::dict items) : items_(std::move(items)) {}

  template <class T>
  const Fields& operator()(const char* name, T& field) const {
    const py::object value = items_.attr("get")(name);
    try {
      if (!value.is_none()) field = value.cast<T>();
    } catch (const py::cast_error&) {
      throw py::type_error(std::string(name) + " cannot be " + std::string(py::repr(value)));
    }
    return *this;
  }

 private:
  py::dict items_;
};

void read(const Fields& take, api::ReplayOptions& options) {
  take("kernels", options.kernels)("cold", options.cold)("strict", options.strict);
  take("sample", options.sample)("threads", options.threads)("no_cache", options.no_cache);
}

void read(const Fields& take, api::JobChanges& changes) {
  take("speed_up", changes.speed_up)("bodies", changes.bodies)("algorithm", changes.algorithm);
}

void read(const Fields& take, api::ConvertRequest& request) {
  take("inputs", request.inputs)("output", request.output);
  read(take, request.changes);
}

void read(const Fields& take, api::ExportRequest& request) {
  take("trace", request.trace)("output", request.folder)("format", request.format)("kernels", request.kernels);
  take("machine", request.machine)("set", request.set)("sample", request.sample);
  read(take, request.changes);
}

void read(const Fields& take, api::LoadRequest& request) { take("machine", request.machine)("set", request.set); }

void read(const Fields& take, api::InspectRequest& request) {
  take("trace", request.trace)("sectors", request.sectors)("instructions", request.instructions);
}

void read(const Fields& take, api::RunRequest& request) {
  take("machine", request.machine)("trace", request.trace)("scenario", request.scenario)("set", request.set);
  take("charts", request.with_page)("timeline", request.timeline)("timeline_limit", request.timeline_limit);
  take("launch", request.launch);
  take("hottest", request.hottest)("every_launch", request.every_launch);
  read(take, request.options);
  read(take, request.changes);
}

void read(const Fields& take, api::CompareRequest& request) {
  take("machine", request.machine)("traces", request.traces)("set", request.set)("repeat", request.repeat);
  take("rank", request.rank)("strict", request.strict)("charts", request.with_page);
}

void read(const Fields& take, api::SweepRequest& request) {
  take("inputs", request.inputs)("output", request.folder)("vary", request.vary)("set", request.set);
  take("baseline", request.baseline)("sample", request.sample)("seed", request.seed)("rank", request.rank);
  take("kernels", request.kernels)("cold", request.cold)("strict", request.strict)("jobs", request.jobs);
  take("memory", request.memory)("slurm", request.slurm)("slurm_options", request.slurm_options);
  take("max_points", request.max_points)("own_hosts", request.own_hosts)("per_kernel", request.per_kernel);
  take("reuse", request.reuse);
}

void read(const Fields& take, api::AdviseRequest& request) {
  take("scenario", request.scenario)("set", request.set)("step", request.step)("exhaustive", request.exhaustive);
  take("max_layouts", request.max_layouts)("rank", request.rank)("jobs", request.jobs);
  read(take, request.options);
}

void read(const Fields& take, api::ValidateRequest& request) {
  take("machine", request.machine)("traces", request.traces)("set", request.set)("ncu", request.ncu);
  take("suite", request.suite)("only", request.only)("gpu", request.gpu)("cold", request.cold);
  take("counts", request.counts)("ranges", request.ranges)("sample", request.sample);
  take("jobs", request.jobs)("plot", request.plot);
}

/// Every form is made at once, so that a result holds nothing of the library's and can be pickled.
template <class Request, class Function>
py::dict call(const Function& function, const py::dict& items, Watch& watch) {
  const Fields take(items);
  Request request;
  read(take, request);
  take("json", request.outputs.json)("report", request.outputs.report)("force", request.outputs.force);

  std::optional<py::gil_scoped_release> released(std::in_place);
  const auto result = function(request, watch.monitor());
  const std::string json = result.json();
  const std::string text = result.text();
  const std::string page = result.page ? result.page() : "";
  released.reset();

  py::list warnings;
  for (const std::string& warning : result.warnings) warnings.append(text_of(warning));
  return py::dict(py::arg("json") = json, py::arg("text") = text_of(text), py::arg("page") = page,
                  py::arg("partial") = result.partial, py::arg("warnings") = warnings);
}

template <class Request, class Function>
void define(py::module_& module, const char* name, Function function) {
  module.def(name, [function](const py::dict& items, Watch& watch) { return call<Request>(function, items, watch); });
}

void raise(const py::object& error) { PyErr_SetObject(py::type::of(error).ptr(), error.ptr()); }

py::object error_class(const char* name) { return py::module_::import("warpline.errors").attr(name); }

void raise(const InputError& error) {
  const Place& place = error.place();
  raise(error_class("InputError")(text_of(error.what()), static_cast<int>(error.kind()), text_of(error.cause()),
                                  text_of(place.file), place.line, place.option, text_of(place.key)));
}

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param): pybind11's signature.
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise(error);
  } catch (const std::filesystem::filesystem_error& error) {
    raise(InputError({.file = error.path1().string()}, error.code().message(), InputError::Kind::kUnreadable));
  } catch (const SimulationError& error) {
    raise(error_class("SimulationError")(text_of(error.what())));
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate);
  py::class_<Watch>(module, "Watch").def(py::init()).def("progress", &Watch::progress).def("stop", &Watch::stop);
  module.attr("version") = api::version();
  define<api::LoadRequest>(module, "load", api::load);
  define<api::InspectRequest>(module, "inspect", api::inspect);
  define<api::ConvertRequest>(module, "convert", api::convert);
  define<api::ExportRequest>(module, "export", api::export_trace);
  define<api::RunRequest>(module, "run", api::run);
  define<api::CompareRequest>(module, "compare", api::compare);
  define<api::SweepRequest>(module, "sweep", api::sweep);
  define<api::AdviseRequest>(module, "advise", api::advise);
  define<api::ValidateRequest>(module, "validate", api::validate);
}

}  // namespace warpline::python
