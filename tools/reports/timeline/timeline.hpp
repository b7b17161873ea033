#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/results/observer.hpp"
#include "traces/model/kernel.hpp"

// What a timeline consists of, whichever way it is shown.
namespace warpline::reports {

struct Track {
  enum class Kind : std::uint8_t { kRepetitions, kTimeSlices, kRanges, kHost, kStream, kCopyEngine, kSm };

  Kind kind = Kind::kHost;
  std::uint32_t owner = 0;  ///< The tenant; of a copy engine, its instance within the device; of an SM, zero.
  std::uint32_t part =
      0;  ///< Of a host thread, its process; of a stream or copy engine, its device; of an SM, its GPU.
  std::uint32_t number = 0;  ///< Of the stream, host thread, engine or SM.
  std::uint32_t lane = 0;    ///< Spans that would overlap get lanes of their own. Only ranges nest.

  bool is_of_a_tenant() const { return kind < Kind::kCopyEngine; }
  std::string name() const;
  auto operator<=>(const Track&) const = default;
};

/// What the spans of one kernel, one kind of call or one range have in common.
struct Label {
  enum class Kind : std::uint8_t { kKernel, kTransfer, kCall, kWait, kPeriod };

  std::uint32_t id = 0;  ///< They are numbered from 0.
  Kind kind = Kind::kCall;
  std::uint32_t tenant = 0;
  std::string name;  ///< Printable.
  std::shared_ptr<const traces::Kernel> kernel;
};

struct Span {
  Track track;
  const Label* label = nullptr;
  Time start;
  Time end;
  std::string_view figure;  ///< What `value` is, if anything: "bytes", "blocks", "launch" or "latency_ns".
  std::int64_t value = 0;
  bool unfinished = false;  ///< The end of the run cut it short.
};

/// The bytes that passed each meter in some time. Readings follow one another without gaps.
struct Reading {
  Time start;
  Time end;
  std::vector<std::int64_t> bytes;
  std::vector<std::int64_t> link_bytes;  ///< On the wire of each link. Empty in a run without links.
};

/// What is known before a run.
struct Layout {
  std::vector<std::string> tenants;  ///< Printable. A single trace has one tenant, without a name.
  std::vector<std::string> meters;   ///< The places where bytes are counted.
  std::vector<std::string> links;    ///< Printable.
  unsigned gpus = 1;
  unsigned sms = 0;  ///< Of each GPU.
};

class TimelineSink {
 public:
  virtual ~TimelineSink() = default;

  virtual void begin(const Layout& layout) = 0;
  virtual void add(const Span& span) = 0;
  virtual void add(const Reading& reading) = 0;
  virtual void add_power(const models::Observer::PowerReading& /*reading*/) {}
  /// A remark on the whole run.
  virtual void mark(Time time, const std::string& text) = 0;
};

}  // namespace warpline::reports
