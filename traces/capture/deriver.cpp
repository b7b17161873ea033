#include "traces/capture/deriver.hpp"

#include <algorithm>
#include <chrono>

#include "sim/host.hpp"
#include "traces/capture/inputs/cubin_file.hpp"
#include "traces/wlt/temporary_trace.hpp"

namespace warpline::capture {
namespace {

using Clock = std::chrono::steady_clock;

/// All about a launch but the values of its arguments. The encoding of each part is free of padding.
ContentHash family_key(const KernelInputs& inputs) {
  sass::LaunchInputs blank = inputs.launch;
  std::ranges::fill(blank.parameters, std::byte{});
  for (auto& [number, bank] : blank.constant_banks) std::ranges::fill(bank, std::byte{});
  std::string encoded;
  wire::encode(blank, encoded);
  return hash_of(encoded, inputs.listing->hash);
}

Body body_of(traces::KernelId kernel, std::vector<VirtualAddress> buffers, const ReuseConditions& conditions,
             PagedMemory& memory) {
  Body body{kernel, std::move(buffers), {}, !conditions.data.empty()};
  for (const VirtualAddress buffer : body.buffers) {
    if (const auto allocation = memory.allocation_at(buffer))
      body.allocations.push_back({allocation->begin, allocation->size});
  }
  return body;
}

}  // namespace

struct Deriver::Job {
  const KernelInputs& inputs;
  MemorySource& source;
  ContentHash key;
  sass::DeriveOptions options;
  PagedMemory memory{source};
};

// Kept inputs are for debugging the executor, so with them everything is executed.
Deriver::Deriver(traces::TraceWriter& writer, const Options& options, const Console& console)
    : writer_(writer),
      options_(options),
      console_(console),
      cache_(options.inputs_folder ? "" : cache_folder("kernels")) {}

Progress Deriver::progress() {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

Deriver::Family& Deriver::family_of(ContentHash key) {
  const std::scoped_lock lock(mutex_);
  return families_[key];
}

const sass::Program& Deriver::program_for(const KernelInputs& inputs) {
  const std::string& name = inputs.launch.kernel.name;
  const ContentHash key = hash_of(name, inputs.listing->hash);
  std::unique_lock lock(mutex_);
  if (const auto found = programs_.find(key); found != programs_.end()) return *found->second;
  lock.unlock();
  std::shared_ptr<const sass::Program> program = sass::parse_program(inputs.listing->text, name);
  lock.lock();
  return *programs_.try_emplace(key, std::move(program)).first->second;
}

void Deriver::load(Family& family, ContentHash key, sass::LaunchInputs& launch, MemorySource& memory) {
  if (std::exchange(family.is_loaded, true)) return read_pointer_tables(launch, family.tables, memory);
  for (KernelCache::Entry& entry : cache_.load(key))
    family.known.push_back(std::make_shared<Known>(Known{std::move(entry)}));
  // Kept inputs would hold a page for each look.
  if (options_.inputs_folder) return;
  std::vector<std::uint32_t> all;
  for (std::uint32_t offset = 0; offset + 8 <= launch.parameters.size(); offset += 8) all.push_back(offset);
  read_pointer_tables(launch, all, memory);
  for (const auto& [offset, table] : launch.pointer_tables) family.tables.push_back(offset);
}

Body Deriver::derive(KernelInputs inputs, MemorySource& memory) {
  Job job{inputs, memory, family_key(inputs)};
  // Ranks wait for the first to derive what they all launch. Not for ever: its reads may queue behind a collective.
  Family own;
  Family& shared = family_of(job.key);
  const std::unique_lock turn(shared.turn, std::chrono::minutes(1));
  Family& family = turn ? shared : own;
  job.options = {options_.threads, [&, start = Clock::now()] {
                   return console_.interrupted || memory.is_lost() ||
                          (options_.give_up_after && Clock::now() - start > *options_.give_up_after);
                 }};
  load(family, job.key, inputs.launch, memory);

  try {
    std::optional<Body> body;
    for (auto known = family.known.begin(); known != family.known.end() && !body; ++known) {
      body = reuse(**known, job);
      if (body) std::rotate(family.known.begin(), known, std::next(known));
    }
    if (!body) body = presume(family, job);
    if (!body) body = execute(job, family);
    show_progress(job, 1);
    return std::move(*body);
  } catch (const std::exception& error) {
    show_progress(job, 1);
    throw LaunchError(error.what());
  }
}

std::optional<Body> Deriver::reuse(Known& known, Job& job) {
  const ReuseConditions& conditions = known.entry.conditions;
  std::optional<ReuseConditions::Match> match = conditions.match(job.inputs.launch);
  if (!match || !conditions.finds_same_data(job.inputs.launch, job.memory) || !is_confirmed(known, *match, job))
    return std::nullopt;
  if (!known.kernel) {
    try {
      add_to_trace(known, traces::TraceReader(known.entry.trace));
    } catch (const InputError&) {
      return std::nullopt;  // It was damaged or cleared out, and is stored again once it is derived.
    }
  }
  return body_of(*known.kernel, std::move(match->buffers), conditions, job.memory);
}

bool Deriver::is_confirmed(Known& known, const ReuseConditions::Match& match, Job& job) {
  constexpr std::uint64_t kLongSample = 50'000;
  constexpr std::size_t kEnoughPlacements = 3;
  const ReuseConditions& conditions = known.entry.conditions;
  if (known.confirmed.contains(match.pointers)) return true;
  if (!conditions.sample) return match.keeps_distances;
  if (match.keeps_distances && conditions.sample_length > kLongSample && known.confirmed.size() >= kEnoughPlacements)
    return true;
  return has_same_sample(known, match, job) && known.confirmed.insert(match.pointers).second;
}

bool Deriver::has_same_sample(const Known& known, const ReuseConditions::Match& match, Job& job) {
  const auto sample =
      sass::derive_sample(program_for(job.inputs), job.inputs.launch, job.memory, job.options, match.buffers);
  return hash_of(sample) == known.entry.conditions.sample;
}

std::optional<Body> Deriver::presume(const Family& family, Job& job) {
  std::vector<const Known*> alike;
  for (const std::shared_ptr<Known>& known : family.known) {
    if (known->kernel && known->entry.conditions.match(job.inputs.launch)) alike.push_back(known.get());
  }
  if (alike.size() < 2) return std::nullopt;
  const Known& latest = *alike.front();
  const ReuseConditions& conditions = latest.entry.conditions;
  const bool is_enough = conditions.sample ? !conditions.data.empty() : alike.size() > 2;
  if (!latest.is_long || !is_enough ||
      !std::ranges::all_of(alike, [&](const Known* known) { return known->kernel == latest.kernel; })) {
    return std::nullopt;
  }
  std::optional<ReuseConditions::Match> match = conditions.match(job.inputs.launch);
  if (!match || !latest.kernel || (conditions.sample && !has_same_sample(latest, *match, job))) return std::nullopt;
  Body body = body_of(*latest.kernel, std::move(match->buffers), conditions, job.memory);
  const std::scoped_lock lock(mutex_);
  ++progress_.presumed;
  return body;
}

traces::KernelId Deriver::add_to_trace(Known& known, const traces::TraceReader& kernel) {
  constexpr std::uint64_t kLongKernel = 1'000'000;
  const std::scoped_lock lock(mutex_);
  known.is_long = kernel.totals(0).warp_instructions > kLongKernel;
  return known.kernel.emplace(writer_.copy_kernel(kernel, 0));
}

Body Deriver::execute(Job& job, Family& family) {
  constexpr std::size_t kMostKnown = 64;
  constexpr std::chrono::milliseconds kWorthStoring(20);
  const auto start = Clock::now();
  const sass::LaunchInputs& launch = job.inputs.launch;
  PagedMemory memory(job.source);
  sass::DerivedKernel derived;
  const traces::TraceReader kernel = traces::temporary_trace(launch.kernel.name, [&](traces::TraceWriter& writer) {
    double blocks = 0;
    auto result =
        sass::derive(program_for(job.inputs), launch, memory, job.options, [&](const traces::BlockTrace& block) {
          writer.add_block(block);
          show_progress(job, blocks++ / static_cast<double>(launch.kernel.grid.volume()));
        });
    if (!result || job.source.is_lost()) throw LaunchError("deriving it took longer than allowed");
    derived = std::move(*result);
    writer.end_kernel(derived.kernel);
    writer.finish({});
  });

  const auto known = std::make_shared<Known>(Known{{ReuseConditions::of(launch, derived, memory.uses(), job.source)}});
  if (!memory.has_failed()) {
    if (Clock::now() - start > kWorthStoring) cache_.store(job.key, known->entry.conditions, kernel);
    family.known.push_front(known);
    if (family.known.size() > kMostKnown) family.known.pop_back();
  }
  Body body = body_of(add_to_trace(*known, kernel), std::move(derived.buffers), known->entry.conditions, memory);
  const std::scoped_lock lock(mutex_);
  ++progress_.executed;
  return body;
}

// One launch at a time has the line.
void Deriver::show_progress(const Job& job, double fraction) {
  const std::scoped_lock lock(mutex_);
  if (fraction >= 1) ++progress_.launches;
  if (shown_ != nullptr && shown_ != &job) return;
  shown_ = fraction < 1 ? &job : nullptr;
  console_.show_progress(progress_, job.inputs.launch.kernel.name, fraction);
}

}  // namespace warpline::capture
