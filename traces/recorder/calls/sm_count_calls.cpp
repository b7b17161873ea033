// Tells the program that its GPU has fewer SMs, so that its libraries choose the kernels and grids for that many. The
// GPU itself stays as it is.

#include <algorithm>
#include <span>

#include "traces/recorder/calls/cluster_scaling.hpp"
#include "traces/recorder/recorder.hpp"

namespace warpline::recorder {
namespace {

int pretended_sms(const Recorder& recorder) { return static_cast<int>(recorder.link.settings().sm_count); }

/// Scales a count of clusters that fill the GPU.
void scale_to_pretended_sms(const Recorder& recorder, int& count, int cluster_size = 1) {
  CUdevice device = 0;
  int real_sms = 0;
  cuCtxGetDevice(&device);
  cuDeviceGetAttribute(&real_sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  if (count > 0 && real_sms > 0) count = clusters_on(pretended_sms(recorder), real_sms, count, cluster_size);
}

void after_device_attribute(Recorder& recorder, const ApiCall& call) {
  const auto& given = call.parameters<cuDeviceGetAttribute_params>();
  if (given.attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    *given.pi = std::min(*given.pi, pretended_sms(recorder));
}

template <class Parameters>
void after_resource_query(Recorder& recorder, const ApiCall& call) {
  const auto& given = call.parameters<Parameters>();
  if (given.type != CU_DEV_RESOURCE_TYPE_SM) return;
  given.resource->sm.smCount = std::min(given.resource->sm.smCount, recorder.link.settings().sm_count);
}

template <class Parameters>
void after_grid_advice(Recorder& recorder, const ApiCall& call) {
  scale_to_pretended_sms(recorder, *call.parameters<Parameters>().minGridSize);
}

void after_cluster_advice(Recorder& recorder, const ApiCall& call) {
  const auto& given = call.parameters<cuOccupancyMaxActiveClusters_params>();
  KernelLaunch launch;
  for (const CUlaunchAttribute& attribute : std::span(given.config->attrs, given.config->numAttrs))
    launch.apply(attribute.id, attribute.value);
  scale_to_pretended_sms(recorder, *given.numClusters,
                         static_cast<int>(launch.cluster.value_or(traces::Dim3{1, 1, 1}).volume()));
}

}  // namespace

void handle_sm_count_calls(CallHandlers& handlers) {
  handlers["cuDeviceGetAttribute"] = {after_device_attribute};
  handlers["cuDeviceGetDevResource"] = {after_resource_query<cuDeviceGetDevResource_params>};
  handlers["cuCtxGetDevResource"] = {after_resource_query<cuCtxGetDevResource_params>};
  handlers["cuOccupancyMaxPotentialBlockSize"] = {after_grid_advice<cuOccupancyMaxPotentialBlockSize_params>};
  handlers["cuOccupancyMaxPotentialBlockSizeWithFlags"] = {
      after_grid_advice<cuOccupancyMaxPotentialBlockSizeWithFlags_params>};
  handlers["cuOccupancyMaxActiveClusters"] = {after_cluster_advice};
}

}  // namespace warpline::recorder
