#include "models/sm/l1_cache.hpp"

namespace warpline::models {

L1Cache::L1Cache(const MachineSpec& spec, const Policies& policies, SmPort& port, LaunchCounters& launches)
    : spec_(spec.l1),
      port_(port),
      tags_(static_cast<std::uint64_t>(spec_.size / kLineSize), spec_.ways),
      largest_backlog_(spec.crossbar.write_backlog),
      write_buffer_(spec_),
      ideal_(spec.ideal.l1),
      prefetcher_(policies.prefetchers.make(spec.policies.l1_prefetcher, spec)),
      replacement_(policies.replacement.make(spec.policies.l1_replacement, spec), tags_.size(), "l1_replacement",
                   spec.policies.l1_replacement),
      launches_(launches),
      page_bits_(line_bits(spec.pages.size)) {
  resize(Bytes(0));
}

void L1Cache::invalidate() {
  if (++generation_ == 0) tags_.clear();
}

void L1Cache::resize(Bytes shared_carveout) {
  if (shared_carveout == carveout_) return;
  carveout_ = shared_carveout;
  const std::int64_t lines =
      std::max<std::int64_t>((spec_.size - spec_.reserved - shared_carveout) / kLineSize, spec_.ways);
  tags_.limit_to(static_cast<std::uint64_t>(lines));
  // Data on its way needs a line to land in, even if it is not kept.
  read_credits_ = static_cast<unsigned>(std::min<std::int64_t>(spec_.outstanding_reads, lines));
  invalidate();
}

[[gnu::always_inline]] inline void L1Cache::fetch(const Request& request, MissId miss, SectorMask sectors, Cycles now,
                                                  Counters& counters) {
  ++reads_;
  misses_.pending(miss) |= sectors;
  port_.send(request.line, {.tag = miss, .launch = request.launch, .sectors = sectors, .origin = request.origin}, now,
             counters);
}

L1Cache::Outcome L1Cache::read(const Request& request, Cycles now, Counters& counters) {
  const SectorMask sectors = sectors_touched(request.words);
  const Tags::Way set = request.uncached ? 0 : tags_.set_of(request.line);
  Tags::Way way = request.uncached ? Tags::kNoWay : tags_.find(set, tag_of(request.line));
  Line line = way == Tags::kNoWay ? Line{} : tags_[way];
  if (ideal_ && !request.uncached) line.valid = kAllWords;
  const SectorMask missing = sectors_touched(request.words & ~line.valid);
  const auto wanted = static_cast<SectorMask>(line.miss == kNoMiss ? missing : missing & ~misses_.pending(line.miss));
  if (wanted != 0 && reads_ >= read_credits_) return Outcome::kNoCredit;

  counters[Counter::kL1LoadHits] += sector_count(sectors) - sector_count(wanted);
  launches_.profile_read(request.launch, request.origin.pc,
                         {.l1_sectors = sector_count(sectors), .l1_misses = sector_count(wanted)});
  if (way != Tags::kNoWay) replacement_.hit(way, [&] { return for_policies(request); });
  if (prefetcher_ && !request.uncached) [[unlikely]] {
    tell_prefetcher(request, way, wanted != 0, counters);
  }
  if (missing == 0) return Outcome::kHit;
  if (line.miss == kNoMiss) {
    if (way == Tags::kNoWay && !request.uncached) way = allocate(set, request);
    line.miss = misses_.open(way);
    if (way != Tags::kNoWay) tags_[way].miss = line.miss;
  }
  misses_.wait(line.miss, missing, request.requester);
  if (wanted != 0) fetch(request, line.miss, wanted, now, counters);
  return Outcome::kAnsweredLater;
}

L1Cache::Outcome L1Cache::write(const Request& request, Cycles now, Counters& counters) {
  const bool is_plain = request.operation == Operation::kWrite && !request.uncached;
  const bool is_buffered = is_plain && request.words != kAllWords && write_buffer_.exists();
  Packet* const waiting = is_buffered ? write_buffer_.find(request.line, request.launch) : nullptr;
  if (waiting == nullptr && (writes_.size() >= spec_.outstanding_writes || backlog_ >= largest_backlog_))
    return Outcome::kNoCredit;
  if (is_plain) {
    const Tags::Way set = tags_.set_of(request.line);
    Tags::Way way = tags_.find(set, tag_of(request.line));
    if (way != Tags::kNoWay) replacement_.hit(way, [&] { return for_policies(request); });
    if (way == Tags::kNoWay) way = allocate(set, request);
    if (way != Tags::kNoWay) tags_[way].valid |= request.words;
  }
  if (waiting != nullptr) {
    waiting->words |= request.words;
    waiting->sectors = sectors_touched(waiting->words);
    writes_[waiting->tag] = {request.requester, merged_writes_.add(writes_[waiting->tag])};
    return Outcome::kAnsweredLater;
  }
  const WriteBuffer::Entry entry{request.line,
                                 {.words = request.words,
                                  .tag = static_cast<std::uint16_t>(writes_.add({request.requester})),
                                  .launch = request.launch,
                                  .sectors = sectors_touched(request.words),
                                  .passes = request.passes,
                                  .operation = request.operation,
                                  .origin = request.origin},
                                 &counters};
  const auto send = [&](const WriteBuffer::Entry& write) { send_write(write, now); };
  is_buffered ? write_buffer_.add(entry, now, send) : send(entry);
  return Outcome::kAnsweredLater;
}

void L1Cache::send_write(const WriteBuffer::Entry& write, Cycles now) {
  ++sent_writes_;
  // Links have buffers of their own, so a write to another module leaves the crossbar long before it is acknowledged.
  if (port_.send(write.line, write.request, now, *write.counters))
    backlog_ += writes_[write.request.tag].backlog = size_of(write.request.sectors);
}

void L1Cache::drain_write_buffer(Cycles now) {
  write_buffer_.drain([&](const WriteBuffer::Entry& write) { send_write(write, now); });
}

// When every way of the set awaits a fill, the line goes by uncached.
L1Cache::Tags::Way L1Cache::allocate(Tags::Way set, const Request& request) {
  const Tags::Way way = replacement_.place(
      tags_, set, [&] { return for_policies(request); },
      [&](LineNumber tag) { return tag.value() >> kGenerationShift == generation_; });
  if (way != Tags::kNoWay) tags_.replace(way, tag_of(request.line));
  return way;
}

void L1Cache::tell_prefetcher(const Request& request, Tags::Way way, bool missed, Counters& counters) {
  const bool first_use = way != Tags::kNoWay && std::exchange(tags_[way].prefetched, false);
  counters[Counter::kL1UsedPrefetches] += first_use ? 1 : 0;
  const Lookup found = missed ? Lookup::kMiss : first_use ? Lookup::kPrefetchHit : Lookup::kHit;
  prefetcher_->on_read(for_policies(request), found, prefetches_);
  // Another page may not exist, and touching it would give it a home.
  std::erase_if(prefetches_, [&](const Prefetch& each) {
    return ideal_ || each.line >> page_bits_ != request.line.value() >> page_bits_ || (each.sectors & kAllSectors) == 0;
  });
}

unsigned L1Cache::send_prefetches(Request read, Cycles now, Counters& counters) {
  unsigned sent = 0;
  read.origin.prefetch = true;
  for (const Prefetch& each : prefetches_) {
    if (reads_ >= read_credits_ || port_.room_at() > now) break;
    const auto sectors = static_cast<SectorMask>(each.sectors & kAllSectors);
    read.line = LineNumber(each.line);
    read.words = words_of(sectors);
    const Tags::Way set = tags_.set_of(read.line);
    const Tags::Way way = tags_.peek(set, tag_of(read.line)) == Tags::kNoWay ? allocate(set, read) : Tags::kNoWay;
    if (way == Tags::kNoWay) continue;
    tags_[way] = {.miss = misses_.open(way), .prefetched = true};
    misses_.wait(tags_[way].miss, sectors, read.requester);
    fetch(read, tags_[way].miss, sectors, now, counters);
    ++sent;
  }
  prefetches_.clear();
  counters[Counter::kL1Prefetches] += sent;
  return sent;
}

MemoryRequest L1Cache::for_policies(const Request& request) const {
  return request_for_policies({.line = request.line,
                               .launch = request.launch,
                               .sectors = sectors_touched(request.words),
                               .operation = request.operation,
                               .origin = request.origin},
                              launches_);
}

}  // namespace warpline::models
