#include "traces/emulator/gpu/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "traces/emulator/gpu/errors.hpp"
#include "traces/emulator/gpu/streams.hpp"

namespace warpline::emulator {
namespace {

constexpr std::size_t kGpuPage = 2 << 20;
constexpr std::size_t kAlignment = 512;

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

capture::Region region_of(CUdeviceptr address, std::size_t size) {
  return {VirtualAddress(address), Bytes(static_cast<std::int64_t>(size))};
}

}  // namespace

CUdeviceptr AddressSpace::map_pages(std::size_t size) {
  const void* mapped = mmap(bytes_at(next_), size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  require(mapped != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  next_ += size;
  return address_of(mapped);
}

CUdeviceptr AddressSpace::allocate(std::size_t size, Allocation::Kind kind, CUcontext context) {
  constexpr std::size_t kLargest = std::size_t{1} << 44;
  const CUdevice device = context->device;
  const std::scoped_lock lock(mutex_);
  require(size < kLargest, CUDA_ERROR_OUT_OF_MEMORY);
  const Bytes counted(kind == Allocation::Kind::kDevice ? static_cast<std::int64_t>(size) : 0);
  require(used_[device] + counted <= device_size_, CUDA_ERROR_OUT_OF_MEMORY);
  CUdeviceptr address = 0;
  if (size > kGpuPage / 2) {
    address = map_pages(round_up(size + 1, kGpuPage));
  } else {
    auto& [start, left] = shared_pages_[{device, kind}];
    const std::size_t taken = round_up(size + 1, kAlignment);
    if (taken > left) start = map_pages(left = kGpuPage);
    address = std::exchange(start, start + taken);
    left -= taken;
  }
  used_[device] += counted;
  allocations_[address] = {region_of(address, size), kind, context, device};
  return address;
}

void AddressSpace::add_host_memory(CUdeviceptr address, std::size_t size, CUcontext context) {
  require(address != 0 && size != 0);
  require(!find(address), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  const std::scoped_lock lock(mutex_);
  allocations_[address] = {region_of(address, size), Allocation::Kind::kRegistered, context, context->device};
}

void AddressSpace::release(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  const auto entry = allocations_.extract(address);
  require(!entry.empty());
  const Allocation& allocation = entry.mapped();
  if (allocation.kind == Allocation::Kind::kDevice) used_[allocation.device] -= allocation.region.size;
  const auto page = static_cast<std::uint64_t>(getpagesize());
  const CUdeviceptr first = round_up(address, page);
  const CUdeviceptr end = allocation.region.end().value() / page * page;
  if (allocation.kind != Allocation::Kind::kRegistered && first < end)
    madvise(bytes_at(first), end - first, MADV_DONTNEED);
}

std::optional<Allocation> AddressSpace::find(CUdeviceptr address) {
  const std::scoped_lock lock(mutex_);
  auto found = allocations_.upper_bound(address);
  if (found == allocations_.begin() || !(--found)->second.region.contains(VirtualAddress(address))) return std::nullopt;
  return found->second;
}

Bytes AddressSpace::free_on(CUdevice device) {
  const std::scoped_lock lock(mutex_);
  return device_size_ - used_[device];
}

}  // namespace warpline::emulator
