#include "models/memory/l2_slice.hpp"

#include <fmt/core.h>

#include "sim/clock.hpp"
#include "sim/extremes.hpp"

namespace warpline::models {
namespace {

// The aligned pieces of this size that hold any of the sectors.
SectorMask widen(SectorMask sectors, Bytes piece) {
  if (piece < kSectorSize * 2) return sectors;
  if (piece >= kLineSize) return kAllSectors;
  return static_cast<SectorMask>(sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1);
}

}  // namespace

L2Slice::L2Slice(const MachineSpec& spec, const Policies& policies, const Topology& topology, SliceId id,
                 Backing& backing, Outbox<Packet>& outbox, LaunchCounters& counters)
    : topology_(topology),
      backing_(backing),
      outbox_(outbox),
      counters_(counters),
      spec_(spec.l2),
      id_(id),
      module_(topology.module_of_slice(id)),
      partition_(topology.l2_partition_of_slice(id)),
      index_(id % topology.slices_per_l2_partition()),
      delays_(spec),
      cycle_(Clock(spec_.clock).time_of(Cycles(1))),
      data_queue_(cycle_ * spec_.data_queue.count()),
      read_time_(sector_time(spec_.bytes_per_cycle, spec_.clock)),
      write_time_(sector_time(spec_.write_bytes_per_cycle, spec_.clock)),
      link_time_(transfer_time(kSectorSize * topology.slices_per_l2_partition(), spec_.partition_link_bandwidth)),
      tags_(static_cast<std::uint64_t>(spec_.size / kLineSize) / spec_.slices, spec_.ways),
      written_lines_(tags_.set_number(static_cast<Tags::Way>(tags_.size()))),
      persisting_ways_(std::min(spec_.persisting_ways, tags_.ways() - 1)),
      ideal_(spec.ideal.l2),
      arbiter_(policies.arbiters.make(spec.policies.l2_arbiter, spec)),
      prefetcher_(policies.prefetchers.make(spec.policies.l2_prefetcher, spec)),
      replacement_(policies.replacement.make(spec.policies.l2_replacement, spec), tags_.size(), "l2_replacement",
                   spec.policies.l2_replacement),
      arbiter_name_(spec.policies.l2_arbiter) {
  // Each GPC sees the slices at evenly spaced distances, and begins with another.
  const unsigned slices = topology.slices_per_l2_partition();
  for (unsigned gpc = 0; gpc < topology.gpc_count(); ++gpc) {
    const unsigned rank = (index_ + topology.place_in_module(gpc) * slices / topology.gpcs_per_module()) % slices;
    const Time offset = spec_.latency_spread * (2 * rank + 1) / (std::int64_t{2} * slices) - spec_.latency_spread / 2;
    way_to_gpc_.push_back(delays_.l2_pipeline + spec.crossbar.latency + offset);
  }
}

void L2Slice::receive(const Packet& packet) {
  RequestQueue& inbox = packet.leg == Leg::kToSlice ? from_sms_ : packet.leg == Leg::kToHome ? from_slices_ : fills_;
  inbox.add(packet);
  next_time_ = least(next_time_, packet.time);
}

void L2Slice::receive_fill(Time time, MissId miss, SectorMask sectors) {
  Packet& fill = fills_.add_at(time);
  fill.tag = miss;
  fill.sectors = sectors;
  fill.home_partition = static_cast<std::uint8_t>(partition_);
  fill.leg = Leg::kFill;
  next_time_ = least(next_time_, time);
}

void L2Slice::open_window(Time end) {
  from_sms_.open(end);
  from_slices_.open(end);
  fills_.open(end);
  plan();
}

void L2Slice::resume(Time now) {
  if (!backing_full_) return;
  backing_full_ = false;
  now_ = greatest(now_, now);
  plan();
}

void L2Slice::plan() {
  next_source_ = &fills_;
  next_time_ = fills_.next_time();
  if (backing_full_ || dram_reads_ >= spec_.outstanding_misses) return;

  RequestQueue* requests = &from_slices_;
  if (far_reads_ < spec_.outstanding_misses && from_sms_.next_time() < from_slices_.next_time()) requests = &from_sms_;
  const Time start = greatest(requests->next_time(), tags_free_, data_.free_at() - data_queue_, now_);
  if (start < next_time_) {
    next_source_ = requests;
    next_time_ = start;
  }
}

void L2Slice::step() {
  now_ = next_time_;
  const Packet packet = arbiter_ && next_source_ != &fills_
                            ? next_source_->take(*arbiter_, arbiter_name_, counters_, now_)
                            : next_source_->take();
  if (next_source_ == &fills_) {
    fill(packet);
  } else {
    counters_[packet.launch][Counter::kL2QueueTime] +=
        packet.operation == Operation::kInvalidate ? 0 : (now_ - packet.time).count();
    tags_free_ = now_ + cycle_;
    serve(packet, now_);
  }
  plan();
}

void L2Slice::serve(const Packet& request, Time now) {
  Counters& counters = counters_[request.launch];
  const unsigned sectors = sector_count(request.sectors);
  if (request.operation == Operation::kInvalidate) {
    drop_copy(request.line, request.home_partition);
    return;
  }
  if (request.is_stream()) return stream(request, now);
  if (request.leg == Leg::kToHome) {
    counters[Counter::kL2FarSectors] += sectors;
  } else if (request.operation == Operation::kRead) {
    counters[Counter::kL2ReadSectors] += sectors;
    counters[Counter::kL2ReadHits] += sectors;  // The home takes back those that it has to fetch.
    counters_.profile_read(request.launch, request.origin.pc, {.l2_sectors = sectors});
  } else {
    counters[request.operation == Operation::kWrite ? Counter::kL2WriteSectors : Counter::kL2AtomicSectors] += sectors;
  }

  if (ideal_) {
    answer(request, Tags::kNoWay, now);
  } else if (request.operation != Operation::kRead && request.home_partition != partition_) {
    forward(request, now);
  } else if (request.operation == Operation::kWrite) {
    write(request, now);
  } else {
    read_or_update(request, now);
  }
}

void L2Slice::read_or_update(const Packet& request, Time now) {
  const Tags::Way way = find_or_allocate(request, now);
  const bool missed = look_up(request, way, now);
  if (prefetcher_ && request.operation == Operation::kRead && request.home_partition == partition_) [[unlikely]] {
    prefetch_after(request, way, missed, now);
  }
}

// Returns whether sectors had to be requested.
bool L2Slice::look_up(const Packet& request, Tags::Way way, Time now) {
  Line uncached;
  Line& line = way == Tags::kNoWay ? uncached : tags_[way];
  const auto missing = static_cast<SectorMask>(request.sectors & ~line.valid);
  if (missing == 0) {
    answer(request, way, now);
    return false;
  }
  if (line.miss == kNoMiss) line.miss = misses_.open(way);
  misses_.wait(line.miss, missing, request);

  const SectorMask have_or_expect = line.valid | misses_.pending(line.miss);
  const auto wanted = static_cast<SectorMask>(missing & ~have_or_expect);
  if (wanted == 0) return false;
  if (request.home_partition == partition_ && request.operation == Operation::kRead) {
    const SectorMask demanded = request.leg == Leg::kToHome ? sectors_touched(request.words) : request.sectors;
    counters_[request.launch][Counter::kL2ReadHits] -= sector_count(wanted & demanded);
    counters_.profile_read(request.launch, request.origin.pc, {.l2_misses = sector_count(wanted & demanded)});
  }
  fetch(request, line.miss, static_cast<SectorMask>(widen(wanted, spec_.fill_size) & ~have_or_expect), now);
  return true;
}

void L2Slice::prefetch_after(Packet read, Tags::Way way, bool missed, Time now) {
  Counters& counters = counters_[read.launch];
  const bool first_use = way != Tags::kNoWay && tags_[way].prefetched != 0;
  if (first_use) tags_[way].prefetched = 0;
  counters[Counter::kL2UsedPrefetches] += first_use ? 1 : 0;
  std::vector<Prefetch> prefetches;
  const Lookup found = missed ? Lookup::kMiss : first_use ? Lookup::kPrefetchHit : Lookup::kHit;
  prefetcher_->on_read(request_for_policies(read, counters_), found, prefetches);

  read.origin.prefetch = true;
  for (const Prefetch& each : prefetches) {
    if (backing_full_ || dram_reads_ >= spec_.outstanding_misses) return;
    read.line = LineNumber(each.line);
    read.sectors = widen(each.sectors & kAllSectors, spec_.fill_size);
    const Tags::Way set = tags_.set_of(read.line);
    if (read.sectors == 0 || tags_.peek(set, l2_tag(read.line, partition_)) != Tags::kNoWay) continue;
    const Tags::Way taken = allocate(set, read, now);
    if (taken == Tags::kNoWay) continue;
    tags_[taken] = {.miss = misses_.open(taken), .prefetched = 1};
    ++counters[Counter::kL2Prefetches];
    fetch(read, tags_[taken].miss, read.sectors, now, true);
  }
}

void L2Slice::fetch(const Packet& request, MissId miss, SectorMask sectors, Time now, bool unawaited) {
  misses_.pending(miss) |= sectors;
  if (request.home_partition == partition_) {
    ++dram_reads_;
    access_dram(request.line, {.arrival = now,
                               .miss = miss,
                               .sectors = sectors,
                               .launch = request.launch,
                               .unawaited = unawaited,
                               .origin = request.origin});
    return;
  }
  ++far_reads_;
  Packet& onward = send_across(request, topology_.slice(module_, request.home_partition, index_), Leg::kToHome, 0, now);
  onward.requester = id_;
  onward.tag = miss;
  onward.sectors = sectors;
  onward.words = words_of(request.sectors);  // What the SM itself asked for.
}

void L2Slice::stream(const Packet& request, Time now) {
  const bool writes = request.operation == Operation::kStreamWrite;
  const Time duration = (writes ? write_time_ : read_time_) * sector_count(kAllSectors) * request.passes;
  const Time begins = occupy(now, duration, request.launch);
  DramRequest access{
      .arrival = now, .sectors = kAllSectors, .launch = request.launch, .write = writes, .lines = request.passes};
  if (writes) {
    end_stream(request, begins + duration);
  } else {
    access.miss = misses_.open(Tags::kNoWay);
    misses_.pending(access.miss) = kAllSectors;
    misses_.wait(access.miss, kAllSectors, request);
    ++dram_reads_;
  }
  access_dram(request.line, DramRequest(access));
}

void L2Slice::end_stream(Packet request, Time now) {
  request.time = now + delays_.l2_pipeline + delays_.fabric_hop;
  request.leg = Leg::kToSm;
  outbox_.send(topology_.fabric(), request);
}

void L2Slice::fill(const Packet& packet) {
  --(packet.home_partition == partition_ ? dram_reads_ : far_reads_);
  const Tags::Way way = misses_.way(packet.tag);
  const bool complete = misses_.fill(packet.tag, packet.sectors, [&](const Packet& request) {
    request.is_stream() ? end_stream(request, packet.time) : answer(request, way, packet.time);
  });
  if (way == Tags::kNoWay) return;
  tags_[way].valid |= packet.sectors;
  if (complete) tags_[way].miss = kNoMiss;
}

// A write allocates without fetching. A sector becomes valid once all of its words are written.
void L2Slice::write(const Packet& request, Time now) { answer(request, find_or_allocate(request, now), now); }

void L2Slice::forward(const Packet& request, Time now) {
  // A write leaves a copy here on its way, but only the home knows an atomic's result.
  if (request.operation != Operation::kWrite) {
    drop_copy(request.line, request.home_partition);
  } else if (const SectorMask whole = sectors_covered(request.words); whole != 0) {
    if (const Tags::Way way = find_or_allocate(request, now); way != Tags::kNoWay) tags_[way].valid |= whole;
  }
  send_across(request, topology_.slice(module_, request.home_partition, index_), Leg::kToHome, request.request_flits(),
              now);
}

void L2Slice::answer(const Packet& request, Tags::Way way, Time now) {
  // The data array moves aligned pieces of its width, so three sectors of a line take as long as four.
  const bool reads = request.operation == Operation::kRead;
  const SectorMask moved = widen(request.sectors, reads ? spec_.bytes_per_cycle : spec_.write_bytes_per_cycle);
  const Time duration = greatest(cycle_, (reads ? read_time_ : write_time_) * sector_count(moved));
  const bool is_atomic = request.operation == Operation::kAtomic || request.operation == Operation::kReduce;
  Time leaves = is_atomic ? update(request, now) : occupy(now, duration, request.launch);

  if (!reads && !ideal_) {
    Line uncached{.written = request.words};
    if (way != Tags::kNoWay) add_written(way, request.words);
    mark_written(request, way == Tags::kNoWay ? uncached : tags_[way], now);
    if (way == Tags::kNoWay) write_back(request.line, uncached, request.launch, now);
  } else if (request.leg == Leg::kToHome) {
    const unsigned reader = topology_.l2_partition_of_slice(request.requester);
    if (way != Tags::kNoWay) tags_[way].copies |= static_cast<std::uint8_t>(1U << reader);
    send_across(request, request.requester, Leg::kFill, sector_count(request.sectors), leaves);
    return;
  }
  if (request.leg == Leg::kToHome) {
    leaves = use_link(leaves, sector_count(request.answer_data()), request.launch) + delays_.partition_hop;
  }
  const PartitionId gpc = topology_.gpc_of(request.requester);
  const bool is_local = topology_.module_of_gpc(gpc) == module_;
  Packet& sent = outbox_.send_copy(is_local ? gpc : topology_.fabric(), request, leaves + way_to_gpc_[gpc]);
  sent.leg = Leg::kToSm;
  if (is_local) sent.to = request.requester;
}

// Only atomics on one address have to wait for each other's result. A sum of floats takes longer, but the unit works on
// other addresses meanwhile.
Time L2Slice::update(const Packet& request, Time now) {
  const auto [last_line, last_words] = std::exchange(last_atomic_, {request.line, request.words});
  const WordMask again = last_line == request.line ? last_words & request.words : 0;
  const unsigned sectors = sector_count(request.sectors);
  const Time conflict = spec_.atomic_conflict_interval;
  const Time first_pass = greatest(spec_.atomic_sector_interval * sectors, again == request.words ? conflict : Time());
  const Time begins =
      occupy(now, first_pass + conflict * (std::max<unsigned>(request.passes, sectors) - sectors), request.launch);
  if (request.origin.float_depth == 0) return begins;
  const unsigned waits = request.origin.float_depth - (again != 0 ? 0U : 1U);
  return waits == 0 ? begins : float_sums_.reserve(begins, spec_.float_atomic_conflict_interval * waits);
}

void L2Slice::mark_written(const Packet& request, Line& line, Time now) {
  line.valid |= sectors_covered(line.written);
  if (line.copies == 0 && request.leg != Leg::kToHome) return;

  const unsigned writer =
      request.leg == Leg::kToHome ? topology_.l2_partition_of_gpc(topology_.gpc_of(request.requester)) : partition_;
  for (unsigned stale = line.copies & ~(1U << writer); stale != 0; stale &= stale - 1) {
    const SliceId holder = topology_.slice(module_, std::countr_zero(stale), index_);
    send_across(request, holder, Leg::kToHome, 0, now).operation = Operation::kInvalidate;
  }
  line.copies = static_cast<std::uint8_t>(
      request.leg == Leg::kToHome && request.operation == Operation::kWrite ? 1U << writer : 0);
}

// When every way of the set awaits a fill, the request goes by uncached and gets no way.
L2Slice::Tags::Way L2Slice::find_or_allocate(const Packet& request, Time now) {
  const Tags::Way set = tags_.set_of(request.line);
  Tags::Way way = tags_.find(set, l2_tag(request.line, request.home_partition));
  if (way == Tags::kNoWay) {
    way = allocate(set, request, now);
    if (way == Tags::kNoWay) return way;
  } else {
    replacement_.hit(way, [&] { return request_for_policies(request, counters_); });
  }
  for (Tags::Way oldest = line_to_clean(set); oldest != Tags::kNoWay; oldest = line_to_clean(set)) {
    write_back(line_of_tag(tags_.tag(oldest)), tags_[oldest], request.launch, now);
    clean(oldest);
  }
  retain(way, request);
  return way;
}

// A line persists only at its home. In a set that has its share of such lines, it takes the place of the oldest.
void L2Slice::retain(Tags::Way way, const Packet& request) {
  const traces::Retention retention = request.origin.retention;
  Line& line = tags_[way];
  line.evict_first = retention == traces::Retention::kEvictFirst ? 1 : 0;
  if (retention == traces::Retention::kUnchanged) return;
  line.persists = 0;
  if (line.evict_first != 0) tags_.demote(way);
  if (retention != traces::Retention::kEvictLast || request.home_partition != partition_ || persisting_ways_ == 0)
    return;
  const Tags::Way set = tags_.set_of(request.line);
  const auto persists = [](const Line& other) { return other.persists != 0; };
  while (tags_.count(set, persists) >= persisting_ways_) tags_[tags_.oldest(set, persists)].persists = 0;
  line.persists = 1;
}

void L2Slice::configure(const traces::L2Persistence& persistence) {
  if (persistence.resets) release_persisting_lines();
  if (!persistence.set_aside) return;
  const Bytes way = spec_.size / tags_.ways();
  const auto ways = static_cast<unsigned>(std::clamp<std::int64_t>(
      (std::min(*persistence.set_aside, spec_.size) + way - Bytes(1)) / way, 0, tags_.ways() - 1));
  if (ways < std::exchange(persisting_ways_, ways)) release_persisting_lines();
}

void L2Slice::release_persisting_lines() {
  for (Tags::Way way = 0; way < tags_.size(); ++way) tags_[way].persists = 0;
}

Bytes L2Slice::dirty() {
  Bytes sum;
  for (Tags::Way way = 0; way < tags_.size(); ++way) sum += size_of(sectors_touched(tags_[way].written));
  return sum;
}

void L2Slice::clear() {
  release_persisting_lines();
  for (Tags::Way way = 0; way < tags_.size(); ++way) {
    if (!tags_[way].pinned()) clean(way);
  }
  tags_.clear();
}

L2Slice::Tags::Way L2Slice::allocate(Tags::Way set, const Packet& request, Time now) {
  const Tags::Way way = place(set, request);
  if (way == Tags::kNoWay) return way;
  if (tags_[way].written != 0) write_back(line_of_tag(tags_.tag(way)), tags_[way], request.launch, now);
  clean(way);
  tags_.replace(way, l2_tag(request.line, request.home_partition));
  return way;
}

L2Slice::Tags::Way L2Slice::place(Tags::Way set, const Packet& request) {
  const Tags::Way way = replacement_.place(
      tags_, set, [&] { return request_for_policies(request, counters_); }, [](LineNumber) { return true; });
  if (way == Tags::kNoWay || tags_[way].written == 0 || tags_[way].evict_first != 0 || !replacement_.is_lru())
    return way;
  if (++spared_ == spec_.dirty_lifetime) {
    spared_ = 0;
    return way;
  }
  const Tags::Way clean = tags_.oldest(set, [](const Line& line) { return line.written == 0 && !line.pinned(); });
  return clean != Tags::kNoWay ? clean : way;
}

void L2Slice::add_written(Tags::Way way, WordMask words) {
  if (tags_[way].written == 0 && words != 0) ++written_lines_[tags_.set_number(way)];
  tags_[way].written |= words;
}

void L2Slice::clean(Tags::Way way) {
  Line& line = tags_[way];
  if (line.written != 0) --written_lines_[tags_.set_number(way)];
  line.valid |= sectors_touched(std::exchange(line.written, 0));
}

// Any access to a set that has its fill of written lines cleans the oldest, a read too.
L2Slice::Tags::Way L2Slice::line_to_clean(Tags::Way set) {
  if (spec_.dirty_ways >= spec_.ways || written_lines_[tags_.set_number(set)] < spec_.dirty_ways) return Tags::kNoWay;
  return tags_.oldest(set, [](const Line& line) { return line.written != 0; });
}

void L2Slice::write_back(LineNumber line, const Line& state, LaunchSlot launch, Time now) {
  const SectorMask dirty = sectors_touched(state.written);
  // ECC covers whole sectors, so one that was only partly written has to be read first.
  if (const auto partial = static_cast<SectorMask>(dirty & ~state.valid); partial != 0) {
    access_dram(line, {.arrival = now, .sectors = partial, .launch = launch});
  }
  access_dram(line, {.arrival = now, .sectors = dirty, .launch = launch, .write = true});
}

void L2Slice::access_dram(LineNumber line, DramRequest&& request) {
  Counters& counters = counters_[request.launch];
  counters[request.write ? Counter::kDramWriteBytes : Counter::kDramReadBytes] +=
      (size_of(request.sectors) * request.lines).count();
  ++counters[Counter::kDramRequests];
  request.slice = id_;
  if (!backing_.access(line, request)) backing_full_ = true;
}

Packet& L2Slice::send_across(const Packet& packet, SliceId to, Leg leg, unsigned flits, Time now) {
  const Time leaves = flits == 0 ? now : use_link(now, flits, packet.launch);
  Packet& sent = outbox_.send_copy(topology_.owner_of(to), packet, leaves + delays_.partition_hop);
  sent.to = to;
  sent.leg = leg;
  return sent;
}

Time L2Slice::use_link(Time now, unsigned flits, LaunchSlot launch) {
  const Time duration = link_time_ * flits;
  counters_[launch][Counter::kL2LinkTime] += duration.count();
  return link_.reserve(now, duration);
}

Time L2Slice::occupy(Time now, Time duration, LaunchSlot launch) {
  counters_[launch][Counter::kL2BusyTime] += duration.count();
  return data_.reserve(now, duration);
}

bool L2Slice::install(const L2Location& location, WordMask written, bool by_host) {
  if (ideal_) return false;
  const Tags::Way set = tags_.set_of(location.line);
  const LineNumber tag = l2_tag(location.line, location.home_partition);
  Tags::Way way = tags_.find(set, tag);
  const bool absent = way == Tags::kNoWay;
  if (absent) {
    way = place(set, {.line = location.line,
                      .launch = kTransferSlot,
                      .sectors = kAllSectors,
                      .operation = written == 0 ? Operation::kRead : Operation::kWrite});
    if (way == Tags::kNoWay) return true;
    clean(way);
    tags_.replace(way, tag);
    if (by_host) tags_.demote(way);
  }
  Line& line = tags_[way];
  if (const Tags::Way oldest = line_to_clean(set); oldest != Tags::kNoWay && !by_host) clean(oldest);
  if (location.home_partition == partition_ && !by_host) add_written(way, written);
  line.valid |= written == 0 ? kAllSectors : sectors_covered(written);
  return absent;
}

void L2Slice::drop_copy(LineNumber line, unsigned home_partition) {
  const Tags::Way way = tags_.peek(tags_.set_of(line), l2_tag(line, home_partition));
  if (way == Tags::kNoWay || tags_[way].pinned()) return;
  clean(way);
  tags_.drop(way);
}

void L2Slice::describe_waits(std::vector<std::string>& lines) const {
  const std::size_t requests = from_sms_.size() + from_slices_.size();
  if (requests + misses_.size() == 0) return;
  lines.push_back(fmt::format("L2 slice {} holds {} requests and waits for {} reads from DRAM and {} from other slices",
                              id_, requests, dram_reads_, far_reads_));
}

}  // namespace warpline::models
