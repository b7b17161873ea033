#include "models/sm/sm.hpp"

namespace warpline::models {

template <class Visit>
void Sm::for_each_answer(Cycles end, Visit&& visit) const {
  for (std::size_t i = 0; i < answers_.size() && answers_[i].time < end; ++i) visit(answers_[i].answer);
}

void Sm::prefetch_units() const { prefetch_object(*this); }

void Sm::prefetch_queues(Cycles end) {
  for (const SubCore& core : cores_) core.prefetch_self();
  load_store_.prefetch_queues();
  for_each_answer(end, [&](const Answer& answer) {
    answer.client == Client::kL1 ? load_store_.l1().prefetch_entry(answer) : bulk_copies_.prefetch_request(answer);
  });
}

void Sm::prefetch_warps(Cycles end) const {
  for (const SubCore& core : cores_) {
    core.prefetch_policy();
    core.for_each_running(end, [](const Warp& warp) { warp.prefetch(); });
  }
  load_store_.prefetch_sets(end);
  for_each_answer(end, [&](const Answer& answer) {
    if (answer.client == Client::kL1) load_store_.prefetch_access(answer);
  });
}

void Sm::prefetch_traces(Cycles end) const {
  for (const SubCore& core : cores_) core.for_each_running(end, [&](const Warp& warp) { prefetch_trace(warp); });
  for_each_answer(end, [&](const Answer& answer) {
    if (answer.client != Client::kL1) return;
    if (const Warp* warp = load_store_.warp_woken_by(answer)) warp->prefetch();
  });
}

void Sm::prefetch_woken_traces(Cycles end) const {
  for (const SubCore& core : cores_)
    core.for_each_running(end, [](const Warp& warp) { warp.block->patterns.prefetch(); });
  for_each_answer(end, [&](const Answer& answer) {
    if (answer.client != Client::kL1) return;
    if (const Warp* warp = load_store_.warp_woken_by(answer)) prefetch_trace(*warp);
  });
}

void Sm::prefetch_trace(const Warp& warp) const {
  warp.prefetch_tokens();
  prefetch_line(warp.runs.data());
  prefetch_bytes<kHostLine>(warp.access);
  warp.block->prefetch();
  fetch_.prefetch_next_line(warp);
}

}  // namespace warpline::models
