#include "models/config/power_keys.hpp"

namespace warpline::models {

void declare_power(config::Schema& schema, PowerSpec& power) {
  const auto add = [&](const std::string& key, auto& field, const std::string& meaning, auto least, auto most) {
    schema.add("power." + key, field, meaning).range(least, most).optional();
  };
  add("limit", power.limit, "The most that a GPU may draw on average. 0 W for no limit", Power(0), Power(100'000));
  add("window", power.window, "The time over which that average is taken", microseconds(1), microseconds(60'000'000));
  add("peak_share", power.peak_share, "How many times the limit it may draw while that average has room", 1.0, 10.0);
  add("interval", power.interval, "How often the governor sets the clock", microseconds(1), microseconds(1'000'000));
  add("voltage_slope", power.voltage_slope,
      "The share of its voltage that the chip loses for a share of its clock, at first", 0.0, 10.0);
  add("least_voltage", power.least_voltage, "The share of its voltage that it approaches as the clock falls further",
      0.1, 1.0);
  add("least_clock", power.least_clock, "The share of sm.clock below which the governor does not go", 0.03, 1.0);
  add("idle", power.idle, "What a GPU draws with a context and no work, leakage included", Power(0), Power(100'000));
  schema.add("power.measured", power.measured, "Whether the energies below were measured on this GPU").optional();

  EventEnergies& each = power.picojoules;
  const auto add_event = [&](const std::string& key, double& field, const std::string& event) {
    add("picojoules." + key, field, "Energy of " + event, 0.0, 100'000.0);
  };
  add_event("issue", each.issue, "fetching and issuing a warp's instruction");
  add_event("registers", each.registers, "one lane's registers and integer logic, for any instruction");
  add_event("multiply", each.multiply, "one lane of an integer multiplication, beyond that");
  add_event("fp32", each.fp32, "one lane in the FP32 pipe, beyond that");
  add_event("fp16", each.fp16, "one lane in the half-precision pipe, beyond that");
  add_event("fp64", each.fp64, "one lane in the FP64 pipe, beyond that");
  add_event("sfu", each.sfu, "one lane of a special function or a conversion, beyond that");
  add_event("tensor", each.tensor, "a tensor core for the time of one FP16 operation");
  add_event("tensor_fp64", each.tensor_fp64, "one FP64 operation of a tensor core");
  add_event("l1", each.l1, "a byte through the data array of L1 and shared memory");
  add_event("crossbar", each.crossbar, "a byte between an SM and L2");
  add_event("l2", each.l2, "a byte that an SM reads or writes in L2");
  add_event("l2_link", each.l2_link, "a byte between L2's partitions");
  add_event("dram_read", each.dram_read, "a byte read from DRAM into L2");
  add_event("dram_write", each.dram_write, "a byte written from L2 to DRAM");
}

}  // namespace warpline::models
