#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/atomic_file.hpp"
#include "sim/error.hpp"
#include "tools/reports/timeline/timeline.hpp"

namespace warpline::reports {

/// Streams a timeline into a file in the Trace Event format, which Perfetto opens.
///
/// The file never exceeds its limit. The tracks of single SMs and links, which are most of it, end when it is half
/// full, and the others when it is full. Both times there is a mark and a warning.
class TraceEventFile final : public TimelineSink {
 public:
  static constexpr Bytes kSmallestLimit = kibibytes(64);

  TraceEventFile(AtomicFile file, Bytes limit, WarningSink warn);

  void begin(const Layout& layout) override;
  void add(const Span& span) override;
  void add(const Reading& reading) override;
  void add_power(const models::Observer::PowerReading& reading) override;
  void mark(Time time, const std::string& text) override;

  void commit();

 private:
  /// As JSON text.
  struct Wording {
    std::string name;
    std::string arguments;
    std::uint64_t spans = 0;
  };

  struct Rate {
    std::string name;  // As JSON text.
    double gigabytes_per_second = 0;
  };

  bool has_room_for_detail(Time now);
  Wording& wording_of(const Label& label);
  std::string place_of(const Track& track, Time now);
  void write_rate(Rate& rate, Time time, double gigabytes_per_second);
  void write(const std::string& event, Time now);
  void give_up(std::string_view what, Time now);

  AtomicFile file_;
  Bytes limit_;
  WarningSink warn_;
  Bytes written_;
  bool shows_detail_ = true;
  bool is_full_ = false;
  std::vector<std::string> tenants_;
  unsigned sms_per_gpu_ = 0;
  std::vector<Rate> meters_;
  std::vector<Rate> links_;
  Time read_until_;
  std::map<std::uint32_t, Wording> wordings_;
  std::map<Track, std::size_t> threads_;
};

}  // namespace warpline::reports
