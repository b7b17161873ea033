#include "tools/reports/condensed.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "tools/reports/kernel_profiles.hpp"

namespace warpline::reports {
namespace {

constexpr std::size_t kCounters = models::kCounterDefinitions.size() + models::PolicyCounter::kMost;

/// The items of each key, in the order of the keys' first items.
template <class Item, class KeyOf>
std::vector<std::vector<const Item*>> sort_into_likes(const std::vector<Item>& items, KeyOf key_of) {
  std::map<std::invoke_result_t<KeyOf, const Item&>, std::size_t> places;
  std::vector<std::vector<const Item*>> likes;
  for (const Item& item : items) {
    const auto [place, is_new] = places.try_emplace(key_of(item), likes.size());
    (is_new ? likes.emplace_back() : likes[place->second]).push_back(&item);
  }
  return likes;
}

models::KernelResult mean_launch(const std::vector<const models::KernelResult*>& like) {
  models::KernelResult sum = *like.front();
  sum.duration = {};
  sum.cycles = {};
  sum.counters = {};
  sum.joules = 0;
  sum.launches = 0;
  for (const models::KernelResult* kernel : like) {
    const auto launches = static_cast<std::int64_t>(kernel->launches);
    sum.launches += kernel->launches;
    sum.duration += kernel->duration * launches;
    sum.cycles += kernel->cycles * launches;
    sum.joules += kernel->joules * static_cast<double>(launches);
    for (std::size_t id = 0; id < kCounters; ++id)
      sum.counters[static_cast<models::Counter>(id)] += kernel->counters[static_cast<models::Counter>(id)] * launches;
    sum.extrapolated |= kernel->extrapolated;
    if (sum.approximations.empty()) sum.approximations = kernel->approximations;
  }
  const auto launches = static_cast<std::int64_t>(sum.launches);
  sum.duration = sum.duration / launches;
  sum.cycles = sum.cycles / launches;
  sum.joules /= static_cast<double>(launches);
  for (std::size_t id = 0; id < kCounters; ++id) sum.counters[static_cast<models::Counter>(id)] /= launches;
  return sum;
}

}  // namespace

std::vector<models::KernelResult> like_kernels_together(const std::vector<models::KernelResult>& kernels) {
  const auto shape_of = [](const models::KernelResult& kernel) {
    return KernelShape{kernel.tenant, kernel.name, kernel.grid, kernel.block};
  };
  std::vector<models::KernelResult> means;
  for (const auto& like : sort_into_likes(kernels, shape_of)) means.push_back(mean_launch(like));
  return means;
}

std::vector<models::TransferResult> like_transfers_together(const std::vector<models::TransferResult>& transfers) {
  const auto sort_of = [](const models::TransferResult& transfer) {
    return std::tuple(transfer.tenant, transfer.kind, transfer.size.count(), transfer.ranks);
  };
  std::vector<models::TransferResult> means;
  for (const auto& like : sort_into_likes(transfers, sort_of)) {
    Time duration;
    Time wait;
    std::int64_t count = 0;
    for (const models::TransferResult* transfer : like) {
      const auto times = static_cast<std::int64_t>(transfer->count);
      duration += transfer->duration * times;
      wait += transfer->wait * times;
      count += times;
    }
    models::TransferResult& mean = means.emplace_back(*like.front());
    mean.duration = duration / count;
    mean.wait = wait / count;
    mean.count = static_cast<std::uint64_t>(count);
  }
  return means;
}

void condense(models::RunResult& result) {
  if (result.kernels.size() > kMostEntriesListed) result.kernels = like_kernels_together(result.kernels);
  std::vector<models::TransferResult>& transfers = result.fabric.transfers;
  if (transfers.size() > kMostEntriesListed) transfers = like_transfers_together(transfers);
}

}  // namespace warpline::reports
