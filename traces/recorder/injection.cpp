// The entry point that the CUDA driver calls when CUDA_INJECTION64_PATH names this library.

#include <array>
#include <exception>
#include <string>
#include <string_view>

#include "traces/recorder/driver.hpp"
#include "traces/recorder/kernel_timer.hpp"
#include "traces/recorder/recorder.hpp"

namespace warpline::recorder {
namespace {

struct Hook {
  CallHandler handler;
  bool per_thread_default = false;
};

/// By CUPTI's number for each driver function.
using Hooks = std::array<Hook, CUPTI_DRIVER_TRACE_CBID_SIZE>;

void on_driver_call(Recorder& recorder, const Hook& hook, const CUpti_CallbackData& data) {
  const OwnCalls own;
  const capture::Timestamp time = now();
  if (data.callbackSite == CUPTI_API_ENTER) {
    *data.correlationData = static_cast<std::uint64_t>(time.count());
    if (hook.handler.before != nullptr) hook.handler.before(recorder, {data, hook.per_thread_default, time, time});
    return;
  }
  const ApiCall call{data, hook.per_thread_default,
                     capture::Timestamp(static_cast<std::int64_t>(*data.correlationData)), time};
  const auto action = call.result() == CUDA_SUCCESS ? hook.handler.after_success : hook.handler.after_failure;
  if (action == nullptr) return;
  action(recorder, call);
  if (!recorder.link.derives()) recorder.link.send(capture::Stall{time, now()});
}

void on_resource(Recorder& recorder, CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    recorder.code.add_cubin(module->moduleId, std::string(module->pCubin, module->cubinSize));
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    recorder.code.remove_cubin(module->moduleId);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    recorder.forget(data.context);
  }
}

void CUPTIAPI on_callback(void* hooks, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Recorder& recorder = Recorder::instance();
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(recorder, id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && !OwnCalls::active() && !recorder.nccl.is_enqueuing()) {
      on_driver_call(recorder, static_cast<const Hooks*>(hooks)->at(id), *static_cast<const CUpti_CallbackData*>(data));
    }
  } catch (const std::exception& error) {
    recorder.link.send(capture::Note{std::string("the recorder missed a call: ") + error.what(), false});
  }
}

CallHandlers handlers_for(const capture::Settings& settings) {
  CallHandlers handlers;
  handle_memory_calls(handlers);
  handle_stream_calls(handlers);
  handle_launch_calls(handlers);
  handle_graph_calls(handlers);
  if (settings.pass == capture::Pass::kDerive) handle_code_calls(handlers);
  if (settings.sm_count != 0) handle_sm_count_calls(handlers);
  return handlers;
}

void hook_driver_calls(CUpti_SubscriberHandle subscriber, const CallHandlers& handlers, Hooks& hooks) {
  for (CUpti_CallbackId id = 1; id < hooks.size(); ++id) {
    const char* full_name = nullptr;
    if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &full_name) != CUPTI_SUCCESS) continue;
    std::string_view name = full_name;
    const bool per_thread_default = name.ends_with("_ptsz") || name.ends_with("_ptds");
    if (per_thread_default) name.remove_suffix(std::string_view("_ptsz").size());
    if (const auto handler = handlers.find(name); handler != handlers.end()) {
      hooks.at(id) = {handler->second, per_thread_default};
      cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
}

void start_recording(CaptureLink& link) {
  static Hooks hooks;
  CUpti_SubscriberHandle subscriber = nullptr;
  if (cuptiSubscribe(&subscriber, on_callback, &hooks) != CUPTI_SUCCESS) {
    link.send(capture::Note{"CUPTI refused to observe a process; run it without any other profiler", false});
    return;
  }
  hook_driver_calls(subscriber, handlers_for(link.settings()), hooks);
  if (link.derives()) {
    for (const auto id : {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                          CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
      cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    }
    return;
  }
  if (link.settings().pass == capture::Pass::kTime && !start_kernel_timer())
    link.send(capture::Note{"CUPTI refused to time the kernels of a process", false});
  hand_over_at_exit();
}

}  // namespace
}  // namespace warpline::recorder

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver looks for this name.
  warpline::recorder::CaptureLink& link = warpline::recorder::Recorder::instance().link;
  if (link.is_open()) warpline::recorder::start_recording(link);
  return 1;
}
