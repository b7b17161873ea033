#include "traces/recorder/loaded_code.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "traces/recorder/driver.hpp"

namespace warpline::recorder {
namespace {

std::vector<std::uint32_t>& loaded_by_this_thread() {
  thread_local std::vector<std::uint32_t> cubins;
  return cubins;
}

}  // namespace

void LoadedCode::add_cubin(std::uint32_t id, std::string image) {
  const std::scoped_lock lock(mutex_);
  Image& cubin = cubins_[id];
  if (cubin.loads++ == 0) cubin.bytes = std::move(image);
  loaded_by_this_thread().push_back(id);
}

void LoadedCode::remove_cubin(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  if (const auto cubin = cubins_.find(id); cubin != cubins_.end() && --cubin->second.loads == 0) cubins_.erase(cubin);
  functions_.clear();
}

void LoadedCode::expect_load() { loaded_by_this_thread().clear(); }

bool LoadedCode::has_loaded() { return !loaded_by_this_thread().empty(); }

void LoadedCode::attribute_load(CUmodule module) {
  const std::scoped_lock lock(mutex_);
  for (const std::uint32_t id : std::exchange(loaded_by_this_thread(), {})) {
    if (const auto cubin = cubins_.find(id); cubin != cubins_.end()) cubin->second.modules.insert(module);
  }
}

LoadedCode::Function LoadedCode::resolve(CUfunction kernel) {
  CUcontext context = current_context();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = functions_.find({context, kernel}); known != functions_.end()) return known->second;
  }
  // CUPTI need not report a load that happens inside one of its callbacks, so another thread does it.
  Function function;
  std::thread([&] {
    const OwnCalls own;
    cuCtxSetCurrent(context);
    const RelaxedCapture relaxed;
    function = load(kernel);
  }).join();
  const std::scoped_lock lock(mutex_);
  if (function.handle != nullptr) functions_[{context, kernel}] = functions_[{context, function.handle}] = function;
  return function;
}

LoadedCode::Function LoadedCode::load(CUfunction kernel) {
  Function function{kernel};
  if (cuFuncGetModule(&function.module, kernel) != CUDA_SUCCESS &&
      (cuKernelGetFunction(&function.handle, reinterpret_cast<CUkernel>(kernel)) != CUDA_SUCCESS ||
       cuFuncGetModule(&function.module, function.handle) != CUDA_SUCCESS)) {
    return {};
  }
  cuFuncLoad(function.handle);
  attribute_load(function.module);
  return function;
}

std::vector<std::uint32_t> LoadedCode::share_cubins(CUmodule module, const std::string& kernel, CaptureLink& link) {
  const std::scoped_lock lock(mutex_);
  const std::string section = ".text." + kernel + '\0';
  const auto share = [&](const auto& is_candidate) {
    std::vector<std::uint32_t> ids;
    for (auto cubin = cubins_.rbegin(); cubin != cubins_.rend(); ++cubin) {
      auto& [id, image] = *cubin;
      if (!is_candidate(image) || image.bytes.find(section) == std::string::npos) continue;
      if (!std::exchange(image.is_sent, true)) link.send(capture::Cubin{id, image.bytes});
      ids.push_back(id);
    }
    return ids;
  };
  std::vector<std::uint32_t> ids = share([module](const Image& image) { return image.modules.contains(module); });
  if (ids.empty()) ids = share([](const Image& image) { return image.modules.size() < image.loads; });
  if (ids.empty()) ids = share([](const Image& /*image*/) { return true; });
  return ids;
}

}  // namespace warpline::recorder
