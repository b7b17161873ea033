#include <fstream>
#include <iterator>
#include <map>
#include <mutex>

#include "tests/traces/recorder/fake_gpu/fake_gpu.hpp"

// NOLINTBEGIN(readability-*,performance-no-int-to-ptr): the names and the signatures are NVIDIA's.

using namespace fake_gpu;

namespace {

void load(CUmodule module) {
  if (std::exchange(module->loaded, true)) return;
  module->variables = {{"rounds", allocate(4, CU_MEMORYTYPE_DEVICE)}, {"table", allocate(256, CU_MEMORYTYPE_DEVICE)}};
  // As with the real driver, each context numbers its modules from the start.
  static std::map<CUcontext, std::uint32_t> loaded;
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  CUpti_ModuleResourceData cubin{++loaded[contexts().back()], module->image.size(), module->image.data()};
  lock.unlock();
  const CUpti_ResourceData data{.context = contexts().back(), .resourceDescriptor = &cubin};
  if (fake().reports_modules) {
    fake().callback(fake().user, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
  }
}

CUmodule read_module(const char* file) {
  std::ifstream in(file, std::ios::binary);
  return new_handle(CUmod_st{{std::istreambuf_iterator<char>(in), {}}});
}

Node kernel_node(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  Node node{.kernel = kernel};
  if (kernel.kernelParams == nullptr) {
    std::memcpy(&node.arguments, kernel.extra[1], *static_cast<std::size_t*>(kernel.extra[3]));
  } else {
    node.arguments = {*static_cast<int**>(kernel.kernelParams[0]), *static_cast<int**>(kernel.kernelParams[1]),
                      *static_cast<int*>(kernel.kernelParams[2])};
  }
  return node;
}

/// A kernel takes as many microseconds as its last argument says.
void run(const Node& node) {
  if (node.type == CU_GRAPH_NODE_TYPE_HOST) return node.host.fn(node.host.userData);
  const CUDA_KERNEL_NODE_PARAMS& kernel = node.kernel;
  load(kernel.func->module);
  if (kernel.func->name == "add") *node.arguments.out += node.arguments.n;
  CUpti_ActivityKernel9 record{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = ++fake().clock};
  record.end = record.start + 1000 * static_cast<std::uint64_t>(node.arguments.n);
  record.gridX = static_cast<int>(kernel.gridDimX);
  record.blockX = static_cast<int>(kernel.blockDimX);
  record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
  record.correlationId = current_call;
  record.name = kernel.func->name.c_str();
  fake().records.push_back(record);
}

CUresult enqueue(const Node& node, CUstream stream) {
  is_created(stream) && stream->capture != nullptr ? stream->capture->nodes.push_back(node) : run(node);
  return CUDA_SUCCESS;
}

CUresult launch(CUfunction function, const auto& shape, void** arguments, void** extra) {
  if (shape.blockDimX > 1024) return CUDA_ERROR_INVALID_VALUE;
  Node node = kernel_node({function, shape.gridDimX, 1, 1, shape.blockDimX, 1, 1, 0, arguments, extra});
  node.kernel.ctx = contexts().back();
  return enqueue(node, shape.hStream);
}

CUresult parameter_place(std::size_t index, std::size_t* offset, std::size_t* size) {
  if (index > 2) return CUDA_ERROR_INVALID_VALUE;
  *offset = index * 8;
  return give(size, index == 2 ? 4 : 8);
}

}  // namespace

extern "C" {

CUresult cuModuleLoad(CUmodule* out, const char* file) {
  return TRACED(
      cuModuleLoad,
      [&](auto&) {
        load(*out = read_module(file));
        return CUDA_SUCCESS;
      },
      out, file);
}
CUresult cuModuleGetFunction(CUfunction* out, CUmodule module, const char* name) {
  return give(out, new_handle(CUfunc_st{false, name, module}));
}
CUresult cuModuleGetGlobal(CUdeviceptr* out, size_t* size, CUmodule module, const char* name) {
  *size = fake().memory.at(module->variables.at(name)).size;
  return give(out, module->variables.at(name));
}
/// A library's module is loaded only when one of its kernels is needed.
CUresult cuLibraryLoadFromFile(CUlibrary* out, const char* file, CUjit_option*, void**, unsigned, CUlibraryOption*,
                               void**, unsigned) {
  return give(out, reinterpret_cast<CUlibrary>(read_module(file)));
}
CUresult cuLibraryGetKernel(CUkernel* out, CUlibrary library, const char* name) {
  return give(out, reinterpret_cast<CUkernel>(new_handle(CUfunc_st{true, name, reinterpret_cast<CUmodule>(library)})));
}
CUresult cuKernelGetFunction(CUfunction* out, CUkernel kernel) {
  const auto* handle = reinterpret_cast<CUfunction>(kernel);
  load(handle->module);
  return give(out, new_handle(CUfunc_st{false, handle->name, handle->module}));
}
CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return give(name, reinterpret_cast<CUfunction>(kernel)->name.c_str());
}
CUresult cuKernelGetParamInfo(CUkernel, size_t index, size_t* offset, size_t* size) {
  return parameter_place(index, offset, size);
}
CUresult cuFuncGetName(const char** name, CUfunction function) {
  return function->is_kernel_handle ? CUDA_ERROR_INVALID_HANDLE : give(name, function->name.c_str());
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return function->is_kernel_handle ? CUDA_ERROR_INVALID_HANDLE : give(module, function->module);
}
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return function->is_kernel_handle ? CUDA_ERROR_INVALID_HANDLE : parameter_place(index, offset, size);
}
CUresult cuFuncLoad(CUfunction) { return CUDA_SUCCESS; }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction) {
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return give(value, -1);
  return give(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS         ? 32
                     : attribute == CU_FUNC_ATTRIBUTE_BINARY_VERSION ? 90
                                                                     : 0);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, size_t) { return give(blocks, 2); }

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void** arguments, void** extra) {
  return TRACED(
      cuLaunchKernel, [&](auto& shape) { return launch(function, shape, arguments, extra); }, function, gx, gy, gz, bx,
      by, bz, shared, stream, arguments, extra);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  return TRACED(
      cuLaunchKernelEx, [&](auto&) { return launch(function, *config, arguments, extra); }, config, function, arguments,
      extra);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* argument) {
  return enqueue({.type = CU_GRAPH_NODE_TYPE_HOST, .host = {function, argument}}, stream);
}
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return TRACED(cuFuncSetCacheConfig, nothing, function, preference);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode*) { return CUDA_SUCCESS; }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return TRACED(
      cuStreamBeginCapture_v2, [&](auto&) { return cuGraphCreate(&stream->capture, 0); }, stream, mode);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return give(graph, std::exchange(stream->capture, nullptr));
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return give(status, is_created(stream) && stream->capture != nullptr);
}
CUresult cuGraphCreate(CUgraph* graph, unsigned) { return give(graph, new_handle(CUgraph_st{})); }
CUresult cuGraphDestroy(CUgraph) { return CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec) { return CUDA_SUCCESS; }
CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode*, size_t,
                            const CUDA_HOST_NODE_PARAMS* host) {
  return give(node, &graph->nodes.emplace_back(Node{.type = CU_GRAPH_NODE_TYPE_HOST, .host = *host}));
}
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  for (size_t index = 0; nodes != nullptr && index < *count; ++index) nodes[index] = &graph->nodes[index];
  return give(count, graph->nodes.size());
}
CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData*, size_t* count) {
  for (size_t index = 0; from != nullptr && index < *count; ++index) {
    from[index] = &graph->nodes[index];
    to[index] = &graph->nodes[index + 1];
  }
  return give(count, graph->nodes.size() - 1);
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) { return give(type, node->type); }
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* host) { return give(host, node->host); }
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID attribute, CUkernelNodeAttrValue* value) {
  if (attribute != CU_LAUNCH_ATTRIBUTE_PRIORITY) return CUDA_ERROR_INVALID_VALUE;
  return give(&value->priority, setting("FAKE_GPU_NODE_PRIORITY", 0));
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
  node->pointers = {&node->arguments.out, &node->arguments.in, &node->arguments.n};
  node->kernel.kernelParams = node->pointers.data();
  return give(kernel, node->kernel);
}
CUresult cuGraphInstantiate(CUgraphExec* out, CUgraph graph, unsigned long long flags) {
  return TRACED(
      cuGraphInstantiateWithFlags,
      [&](auto&) {
        return give(out, new_handle(CUgraphExec_st{graph, *graph}));
      },
      out, graph, flags);
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  for (size_t index = 0; index < graph->own.nodes.size(); ++index) {
    if (&graph->original->nodes[index] == node) graph->own.nodes[index] = kernel_node(*kernel);
  }
  return TRACED(cuGraphExecKernelNodeSetParams_v2, nothing, graph, node, kernel);
}
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  return TRACED(
      cuGraphLaunch,
      [](auto& given) {
        std::ranges::for_each(given.hGraph->own.nodes, run);
        return CUDA_SUCCESS;
      },
      graph, stream);
}

// The recorder takes the addresses of these, so they must exist although no test has such a node.
#define ABSENT(function, Parameters) \
  CUresult function(CUgraphNode, Parameters*) { return CUDA_ERROR_NOT_SUPPORTED; }
ABSENT(cuGraphMemcpyNodeGetParams, CUDA_MEMCPY3D)
ABSENT(cuGraphMemsetNodeGetParams, CUDA_MEMSET_NODE_PARAMS)
ABSENT(cuGraphEventWaitNodeGetEvent, CUevent)
ABSENT(cuGraphEventRecordNodeGetEvent, CUevent)
ABSENT(cuGraphChildGraphNodeGetGraph, CUgraph)
ABSENT(cuGraphMemAllocNodeGetParams, CUDA_MEM_ALLOC_NODE_PARAMS)
ABSENT(cuGraphMemFreeNodeGetParams, CUdeviceptr)

}  // extern "C"

// NOLINTEND(readability-*,performance-no-int-to-ptr)
