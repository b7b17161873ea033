// The entry point that the CUDA driver calls when CUDA_INJECTION64_PATH names this library.

#include <array>
#include <exception>
#include <string>
#include <string_view>

#include "traces/recorder/driver.hpp"
#include "traces/recorder/kernel_timer.hpp"
#include "traces/recorder/recorder.hpp"
#include "traces/recorder/stand_in/runtime_calls.hpp"

namespace warpline::recorder {
namespace {

struct Hook {
  CallHandler handler;
  bool per_thread_default = false;
};

/// By CUPTI's number for each driver function, with room for a CUPTI that is newer than this build.
using Hooks = std::array<Hook, 2048>;

void on_driver_call(Recorder& recorder, const Hook& hook, const CUpti_CallbackData& data) {
  const OwnCalls own;
  const capture::Timestamp time = recorder.now();
  if (data.callbackSite == CUPTI_API_ENTER) {
    *data.correlationData = static_cast<std::uint64_t>(time.count());
    if (hook.handler.before != nullptr) hook.handler.before(recorder, {data, hook.per_thread_default, time, time});
    return;
  }
  const ApiCall call{data, hook.per_thread_default,
                     capture::Timestamp(static_cast<std::int64_t>(*data.correlationData)), time};
  if (call.result() != CUDA_SUCCESS && hook.handler.repair != nullptr) hook.handler.repair(recorder, call);
  const auto action = call.result() == CUDA_SUCCESS ? hook.handler.after_success : hook.handler.after_failure;
  if (action == nullptr) return;
  action(recorder, call);
  recorder.report_stall(time, recorder.now());
}

void on_resource(Recorder& recorder, CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    recorder.code.add_cubin({data.context, module->moduleId}, {module->pCubin, module->cubinSize});
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    recorder.code.remove_cubin({data.context, module->moduleId});
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    recorder.forget(data.context);
  }
}

void CUPTIAPI on_callback(void* hooks, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Recorder& recorder = Recorder::instance();
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
      return on_resource(recorder, id, *static_cast<const CUpti_ResourceData*>(data));
    if (OwnCalls::active() || recorder.nccl.is_enqueuing()) return;
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) on_driver_call(recorder, static_cast<const Hooks*>(hooks)->at(id), call);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) on_runtime_call(recorder, id, call);
  } catch (const std::exception& error) {
    recorder.link.send(capture::Note{std::string("the recorder missed a call: ") + error.what(), false});
  }
}

/// A library asks the driver for each function by the release that it was built for. CUPTI shows no call of a function
/// that is newer than itself.
void after_function_lookup(Recorder& recorder, const ApiCall& call) {
  const int release = call.parameters<cuGetProcAddress_v2_params>().cudaVersion;
  static std::atomic<bool> noted = false;
  if (release / 10 <= CUDA_VERSION / 10 || noted.exchange(true)) return;
  recorder.link.send(capture::Note{"the program may use functions that are new in " + release_name(release) +
                                       ", which a recorder built with " + release_name(CUDA_VERSION) +
                                       " cannot see; build Warpline with the newer toolkit",
                                   false});
}

CallHandlers handlers_for(const CaptureLink& link) {
  CallHandlers handlers;
  handle_memory_calls(handlers);
  handle_stream_calls(handlers);
  handle_launch_calls(handlers);
  handle_graph_calls(handlers);
  if (link.derives()) {
    handle_code_calls(handlers);
    handle_cache_calls(handlers);
    handlers["cuGetProcAddress_v2"] = {after_function_lookup};
  }
  if (link.settings().sm_count != 0) handle_sm_count_calls(handlers);
  if (link.shares_real_gpu()) handle_stand_in_calls(handlers);
  return handlers;
}

void hook_driver_calls(CUpti_SubscriberHandle subscriber, const CallHandlers& handlers, Hooks& hooks) {
  for (CUpti_CallbackId id = 1; id < hooks.size(); ++id) {
    const char* full_name = nullptr;
    if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &full_name) != CUPTI_SUCCESS) continue;
    std::string_view name = full_name;
    const bool per_thread_default = name.ends_with("_ptsz") || name.ends_with("_ptds");
    if (per_thread_default) name.remove_suffix(std::string_view("_ptsz").size());
    const auto known = handlers.find(name);
    if (const auto handler = known != handlers.end() ? known->second : handler_for_unknown(id, name)) {
      hooks.at(id) = {*handler, per_thread_default};
      cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

std::string explain_refusal(CUptiResult result) {
  int driver = 0;
  cuDriverGetVersion(&driver);
  if (driver / 1000 < CUDA_VERSION / 1000) {
    return "the recorder was built with " + release_name(CUDA_VERSION) + ", and this driver supports only " +
           release_name(driver) + "; build Warpline with a toolkit of the driver's release";
  }
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    return "CUPTI already serves another profiler in the program; run it without that";
  const char* name = "an unknown error";
  cuptiGetResultString(result, &name);
  return std::string("CUPTI refused to observe the program, with ") + name;
}

void start_recording(Recorder& recorder) {
  static Hooks hooks;
  CaptureLink& link = recorder.link;
  if (link.settings().pass == capture::Pass::kBare) return hand_over_at_exit();
  CUpti_SubscriberHandle subscriber = nullptr;
  if (const CUptiResult result = cuptiSubscribe(&subscriber, on_callback, &hooks); result != CUPTI_SUCCESS)
    return link.refuse(explain_refusal(result));
  hook_driver_calls(subscriber, handlers_for(link), hooks);
  if (link.shares_real_gpu()) hook_runtime_calls(subscriber);
  recorder.hook_preloaded_library();
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  if (link.derives()) {
    for (const auto id : {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING})
      cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    return;
  }
  if (link.settings().pass == capture::Pass::kTime && !start_kernel_timer())
    link.send(capture::Note{"CUPTI refused to time the kernels of a process", false});
  hand_over_at_exit();
}

}  // namespace
}  // namespace warpline::recorder

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver looks for this name.
  warpline::recorder::Recorder& recorder = warpline::recorder::Recorder::instance();
  if (recorder.link.is_open()) warpline::recorder::start_recording(recorder);
  return 1;
}
