#include "models/sm/host_hints.hpp"

#include <algorithm>

#include "models/sm/gpc.hpp"

namespace warpline::models {
namespace {

constexpr std::size_t kPacketsAhead = 8;

void hint_warp(const Warp& warp) { hint_bytes<3 * kHostLine, kHostLine>(&warp); }

}  // namespace

void SmHints::before_answers(Gpc& gpc, Time end) {
  gpc.downlink_.hint(end);
  for (SmInput& input : gpc.shared_.inputs) input.answers.hint_back(kPacketsAhead);
}

void SmHints::ahead_of_answer(const Gpc& gpc, std::size_t next) {
  const ReadMerger& merger = gpc.merger_;
  const auto of_read = [&](auto hint) {
    return [&, hint](std::size_t i) {
      if (const Packet& answer = gpc.downlink_.due(i); merger.applies_to(answer)) hint(merger.reads_[answer.words]);
    };
  };
  run_ahead<kPacketsAhead>(next, gpc.downlink_.due_count(), of_read([](const auto& read) { hint_object(read); }),
                           of_read([&](const auto& read) { hint_line(&merger.latest_[read.place]); }));
}

void SmHints::ahead_of_request(const Gpc& gpc, std::size_t next) {
  const ReadMerger& merger = gpc.merger_;
  const auto of_place = [&](auto hint) {
    return [&, hint](std::size_t i) {
      const Packet& request = gpc.shared_.uplink.due(i);
      if (merger.applies_to(request)) hint(merger.latest_[ReadMerger::place_of(request)]);
    };
  };
  run_ahead<kPacketsAhead>(next, gpc.shared_.uplink.due_count(),
                           of_place([](const std::uint32_t& latest) { hint_line(&latest); }),
                           of_place([&](std::uint32_t latest) {
                             if (latest != ReadMerger::kNoRead) hint_line(&merger.reads_[latest]);
                           }));
}

// Each stage follows what the one before has loaded.
void SmHints::ahead_of_sm(Gpc& gpc, std::size_t next, Cycles end) {
  const auto due = [&](std::size_t i) -> Sm& { return *gpc.sms_[gpc.due_sms_[i]]; };
  run_ahead<1>(
      next, gpc.due_sms_.size(), [&](std::size_t i) { hint_object(due(i)); },
      [&](std::size_t i) { queues(due(i), end); }, [&](std::size_t i) { warps(due(i), end); },
      [&](std::size_t i) { traces(due(i), end); }, [&](std::size_t i) { woken_traces(due(i), end); });
}

void SmHints::set_of(const L1Cache& l1, LineNumber line) {
  const auto set = l1.tags_.set_of(line);
  l1.tags_.hint_summary(set);
  l1.tags_.hint_way(set);
}

// The warps that may issue before `end` without being woken.
template <class Visit>
void SmHints::for_each_running(const Sm& sm, Cycles end, Visit&& visit) {
  for (const SubCore& core : sm.scheduler_.cores_) {
    if (core.next_ >= end) continue;
    for (WarpMask rest = core.running_ | (core.distant_next_ < end ? core.distant_ : 0); rest != 0; rest &= rest - 1)
      visit(*core.warps_[std::countr_zero(rest)]);
  }
}

template <class Visit>
void SmHints::for_each_answer(const Sm& sm, Cycles end, Visit&& visit) {
  const Fifo<TimedAnswer>& answers = sm.input_.answers;
  for (std::size_t i = 0; i < answers.size() && answers[i].time < end; ++i) visit(answers[i].answer);
}

// The first that waited for an answer.
const auto& SmHints::access_of(const LoadStoreUnit& unit, const Answer& answer) {
  const L1Cache& l1 = unit.l1_;
  return unit.accesses_[answer.operation == Operation::kRead ? l1.misses_.oldest(answer.tag)
                                                             : l1.writes_[answer.tag].requester];
}

// The warps that the answers are likely to wake.
template <class Visit>
void SmHints::for_each_woken(const Sm& sm, Cycles end, Visit&& visit) {
  constexpr std::uint32_t kFewParts = 4;
  for_each_answer(sm, end, [&](const Answer& answer) {
    if (answer.client != Client::kL1) return;
    const auto& access = access_of(sm.dispatch_.load_store_, answer);
    if (access.parts - 1 < kFewParts) visit(*access.pending.warp);
  });
}

void SmHints::queues(Sm& sm, Cycles end) {
  for (const SubCore& core : sm.scheduler_.cores_)
    hint_bytes<offsetof(SubCore, warps_) + sizeof(core.warps_) / 2, kHostLine>(&core);
  LoadStoreUnit& unit = sm.dispatch_.load_store_;
  hint_items(unit.queues_);
  unit.queued_.hint_front(4);
  unit.queued_.hint_back(4);
  unit.lines_.hint_front(LineQueue::kAhead * 2);
  unit.lines_.hint_back(8);
  unit.accesses_.hint_free_list();
  unit.l1_.misses_.hint_free_lists();
  unit.l1_.writes_.hint_free_list();
  for_each_answer(sm, end, [&](const Answer& answer) {
    if (answer.client != Client::kL1) return hint_line(&sm.dispatch_.bulk_copies_.requests_[answer.tag]);
    answer.operation == Operation::kRead ? unit.l1_.misses_.hint_entry(answer.tag)
                                         : hint_line(&unit.l1_.writes_[answer.tag]);
  });
}

void SmHints::warps(const Sm& sm, Cycles end) {
  for (const SubCore& core : sm.scheduler_.cores_) hint_line(core.policy_.get());
  for_each_running(sm, end, hint_warp);

  const LoadStoreUnit& unit = sm.dispatch_.load_store_;
  const L1Cache& l1 = unit.l1_;
  unit.accesses_.hint_free_items(2);
  l1.misses_.hint_free_entries(2);
  if (!unit.queued_.empty() && (unit.next_ < end || unit.out_of_credits_)) {
    hint_object(unit.accesses_[unit.queued_.front().request.requester]);
    for (std::size_t i = 0; i < std::min(unit.lines_.size(), LineQueue::kAhead); ++i) set_of(l1, unit.lines_[i].line);
  }
  for_each_answer(sm, end, [&](const Answer& answer) {
    if (answer.client != Client::kL1) return;
    if (answer.operation == Operation::kRead) {
      if (const auto way = l1.misses_.way(answer.tag); way != L1Cache::Tags::kNoWay) l1.tags_.hint_way(way);
      l1.misses_.hint_later_waiter(answer.tag);
    }
    hint_object(access_of(unit, answer));
  });
}

void SmHints::traces(const Sm& sm, Cycles end) {
  for_each_running(sm, end, [&](const Warp& warp) { trace_of(sm, warp); });
  for_each_woken(sm, end, hint_warp);
}

void SmHints::woken_traces(const Sm& sm, Cycles end) {
  for_each_running(sm, end, [](const Warp& warp) { hint_bytes<kHostLine>(warp.block->patterns.known_.data()); });
  for_each_woken(sm, end, [&](const Warp& warp) { trace_of(sm, warp); });
}

void SmHints::trace_of(const Sm& sm, const Warp& warp) {
  warp.has_many_tokens ? hint_bytes<3 * kHostLine>(warp.tokens) : hint_bytes<kHostLine>(warp.tokens);
  hint_line(warp.runs.data());
  hint_bytes<kHostLine>(warp.access);
  hint_line(&warp.block->patterns);
  hint_line(&sm.fetch_.l0_[sm.fetch_.place_in_l0(warp, warp.code_line + 1)]);
}

}  // namespace warpline::models
