// Each energy is what its load draws beyond idle, less what the events before it in this file explain.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "validation/calibration/rules.hpp"

namespace warpline::calibration {
namespace {

constexpr double kLoadLanes = 32;
constexpr double kBytesPerAccess = 512;

/// Picojoules for each of the events that a load counts.
double per_event(Evidence& e, const std::string& load) {
  constexpr std::size_t kRate = 3;
  const std::string name = "power/" + load;
  const double watts = e.entry(name, 0, "W") - e.peek("power/idle");
  return 1000 * watts / e.entry(name, kRate, "events/ns");
}

/// What a rule subtracts is noted under its own key.
double quietly(const Evidence& e, const auto& rule) {
  Evidence copy = e;
  return rule(copy);
}

double registers(Evidence& e) {
  const double all_lanes = per_event(e, "logic");
  return (all_lanes - per_event(e, "one_lane")) / (kLoadLanes - 1);
}

double issue(Evidence& e) { return per_event(e, "one_lane") - quietly(e, registers); }
double instruction(const Evidence& e) { return quietly(e, issue) + kLoadLanes * quietly(e, registers); }
double l1(Evidence& e) { return per_event(e, "shared") - instruction(e) / kBytesPerAccess; }

/// Two logic instructions follow each load. No load tells the crossbar from L2, so each gets half.
double l2(Evidence& e) { return (per_event(e, "l2/read") - 3 * instruction(e) / kBytesPerAccess - quietly(e, l1)) / 2; }

/// A reader keeps copies in its own partition, but half of all writes cross to the other.
double l2_link(Evidence& e) {
  return 2 * (per_event(e, "l2/write") - instruction(e) / kBytesPerAccess - quietly(e, l1) - 2 * quietly(e, l2));
}

double dram_read(Evidence& e) {
  const double whole = per_event(e, "dram/read");
  return whole - per_event(e, "l2/read") - quietly(e, l2_link) / 2;
}

double dram_write(Evidence& e) {
  const double whole = per_event(e, "dram/write");
  return whole - per_event(e, "l2/write");
}

/// A wgmma of 64 by 256 by 16 reads its operands from shared memory.
double tensor(Evidence& e) {
  constexpr double kOperandBytesPerOperation = (64 + 256) * 16 * 2 / (2.0 * 64 * 256 * 16);
  return per_event(e, "main_loop/copied_kib/0") - kOperandBytesPerOperation * quietly(e, l1);
}

double tensor_fp64(Evidence& e) { return per_event(e, "mma/fp64") - instruction(e) / (2 * 16 * 8 * 8); }

/// The curve through two loads that the governor has slowed, and whose energy at the full voltage is known.
struct VoltageCurve {
  explicit VoltageCurve(Evidence& e) {
    struct Lost {
      double clock, voltage;
    };
    const double full_clock = tensor_gigahertz(e);
    const auto lost_by = [&](const std::string& load) {
      const double slowed = per_event(e, "capped/" + load);
      const double voltage = std::sqrt(slowed / per_event(e, load));
      return Lost{1 - e.entry("power/capped/" + load, 2, "GHz") / full_clock, 1 - voltage};
    };
    const Lost near = lost_by("main_loop/copied_kib/0");
    const Lost far = lost_by("main_loop/copied_kib/32");
    if (near.clock <= 0 || near.voltage <= 0 || far.clock <= near.clock || far.voltage <= near.voltage)
      throw Undetermined("the power limit does not lower the clock and the voltage under power/capped/main_loop");
    // The lower the least voltage, the straighter the curve, and the more it has fallen at the far point.
    for (least = 1 - far.voltage - kStep; least > kLeast; least -= kStep) {
      const double range = 1 - least;
      slope = -range * std::log1p(-near.voltage / range) / near.clock;
      if (-range * std::expm1(-slope * far.clock / range) >= far.voltage) return;
    }
    throw Undetermined("the voltage under power/capped/main_loop does not level off");
  }

  static constexpr double kStep = 0.001;
  static constexpr double kLeast = 0.5;
  double slope = 0;
  double least = 0;
};

/// How the clock and the power went after a load began that draws more than the limit.
struct Response {
  explicit Response(Evidence& e) {
    constexpr const char* kName = "power/response/wgmma";
    const std::vector<double>& values = e.series(kName);
    struct Launch {
      double milliseconds, joules, gigahertz;
    };
    std::vector<Launch> launches;
    for (std::size_t i = 0; i + 2 < values.size(); i += 3)
      launches.push_back({values[i], values[i + 1], values[i + 2]});
    if (launches.empty()) throw Undetermined(std::string(kName) + " is empty");
    const auto first_below = [&](double share) {
      const auto found = std::ranges::find_if(
          launches, [&](const Launch& each) { return each.gigahertz < share * launches.front().gigahertz; });
      if (found == launches.end()) throw Undetermined(std::string(kName) + " shows no lower clock");
      return found;
    };
    const auto reaction = first_below(0.99);
    // The governor hunts while the mean has room, and overshoots when it has none.
    const double lowest = std::ranges::min(launches, {}, &Launch::gigahertz).gigahertz;
    const auto drop = first_below(std::min(0.9, 1.05 * lowest / launches.front().gigahertz));
    // The energy counter advances about ten times a second.
    std::vector<Launch> advances(reaction, drop);
    advances.erase(std::ranges::unique(advances, {}, &Launch::joules).begin(), advances.end());
    if (advances.size() < 3) throw Undetermined(std::string(kName) + " shows no time at a peak");
    reaction_ms = reaction->milliseconds;
    drop_ms = drop->milliseconds;
    peak_watts = 1000 * (advances.back().joules - advances[1].joules) /
                 (advances.back().milliseconds - advances[1].milliseconds);
    e.note(fmt::format("{}: {:.0f} W from {:.0f} to {:.0f} ms", kName, peak_watts, reaction_ms, drop_ms));
  }

  double reaction_ms = 0;
  double drop_ms = 0;
  double peak_watts = 0;
};

/// The clock drops when the mean over the window, in which the GPU was idle before, reaches the limit.
std::string window(Evidence& e) {
  const Response response(e);
  const double idle = e.peek("power/idle");
  return as_count(response.drop_ms * (response.peak_watts - idle) / (e.peek("power/limit") - idle)) + " ms";
}

std::string three_digits(double value) { return fmt::format("{:.3g}", std::max(value, 0.0)); }

}  // namespace

void add_power_rules(Rules& rules) {
  rules.push_back({"power.limit", [](Evidence& e) { return as_count(e("power/limit")) + " W"; }});
  rules.push_back({"power.idle", [](Evidence& e) { return as_count(e("power/idle")) + " W"; }});
  rules.push_back({"power.window", window, Generation::kHopper});
  rules.push_back(
      {"power.peak_share",
       [](Evidence& e) { return three_digits(std::max(1.0, Response(e).peak_watts / e.peek("power/limit"))); },
       Generation::kHopper});
  rules.push_back(
      {"power.interval", [](Evidence& e) { return as_count(Response(e).reaction_ms) + " ms"; }, Generation::kHopper});
  rules.push_back(
      {"power.voltage_slope", [](Evidence& e) { return three_digits(VoltageCurve(e).slope); }, Generation::kHopper});
  rules.push_back(
      {"power.least_voltage", [](Evidence& e) { return three_digits(VoltageCurve(e).least); }, Generation::kHopper});
  rules.push_back({"power.measured", [](Evidence& e) {
                     e.entry("power/logic", 0, "W");
                     return "true";
                   }});

  const auto add = [&](const std::string& event, const std::function<double(Evidence&)>& picojoules,
                       Generation since = Generation::kVolta) {
    rules.push_back({"power.picojoules." + event, [=](Evidence& e) { return three_digits(picojoules(e)); }, since});
  };
  add("issue", issue);
  add("registers", registers);
  for (const char* pipe : {"multiply", "fp32", "fp16", "fp64", "sfu"})
    add(pipe, [=](Evidence& e) { return (per_event(e, pipe) - instruction(e)) / kLoadLanes; });
  add("tensor", tensor, Generation::kHopper);
  add("tensor_fp64", tensor_fp64, Generation::kHopper);
  add("l1", l1);
  add("crossbar", l2);
  add("l2", l2);
  add("l2_link", l2_link);
  add("dram_read", dram_read);
  add("dram_write", dram_write);
}

}  // namespace warpline::calibration
