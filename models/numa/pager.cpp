#include "models/numa/pager.hpp"

#include <algorithm>

#include "models/policies/policies.hpp"

namespace warpline::models {

Pager::Pager(const Machine& machine, const Topology& topology, StartMove start_move)
    : start_move_(std::move(start_move)),
      table_(machine.spec, topology, machine.policies->pages.make(machine.spec.policies.pages, machine.spec)) {
  for (unsigned gpc = 0; gpc < topology.gpc_count(); ++gpc) mmus_.emplace_back(table_, topology.module_of_gpc(gpc));
}

const std::vector<unsigned>& Pager::settle(Time now) {
  released_.clear();
  apply_touches(now);
  for (unsigned gpc = 0; gpc < mmus_.size(); ++gpc) {
    if (mmus_[gpc].held.empty()) continue;
    released_.push_back(gpc);
    // Should one be held again, the GPC's next window brings it back here.
    for (Mmu::Held& held : std::exchange(mmus_[gpc].held, {})) {
      mmus_[gpc].delay(held.request, now);
      held.port->route(held.line, held.request);
    }
  }
  return released_;
}

void Pager::apply_touches(Time now) {
  touches_.clear();
  for (Mmu& each : mmus_) {
    touches_.insert(touches_.end(), each.touches.begin(), each.touches.end());
    each.touches.clear();
  }
  if (touches_.size() > 1) std::ranges::stable_sort(touches_, std::less<>(), &PageTouch::time);
  for (const PageTouch& touch : touches_) {
    std::optional<PageMove> move = table_.touch(touch, counters_[touch.launch].of_policies());
    if (!move) continue;
    move->start = std::max(now, move->start);
    start_move_(kMovesPage | moves_.add(*move), *move);
  }
}

void Pager::finish_move(std::uint64_t id, Time now) {
  const auto move = static_cast<std::uint32_t>(id);
  table_.finish(moves_[move], now);
  moves_.remove(move);
}

}  // namespace warpline::models
