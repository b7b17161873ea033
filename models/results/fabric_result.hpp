#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/units.hpp"

namespace warpline::models {

/// One direction of a link.
struct LinkResult {
  std::string from;
  std::string to;
  std::string kind;
  Bandwidth bandwidth;
  Bytes payload;
  Bytes wire;  ///< With headers, requests and acknowledgements.
  Time busy;
  double joules = 0;
  double load = 0;  ///< `busy` as a share of the time in which links were in use.

  bool operator==(const LinkResult&) const = default;
};

/// The pages of one module, or of the hosts.
struct HomeResult {
  std::string name;
  std::uint64_t pages = 0;  ///< At the end. An interleaved page counts for each module in turn.
  std::uint64_t replicas = 0;
  std::uint64_t migrations_in = 0;
  std::uint64_t migrations_out = 0;
  Time migration_time;           ///< For which the pages that moved in could not be reached, summed.
  std::uint64_t spilled_in = 0;  ///< Pages that were meant for a module that was full.

  bool operator==(const HomeResult&) const = default;
};

/// A collective or a copy between GPUs.
struct TransferResult {
  std::string kind;  ///< "copy" or the collective's name.
  Bytes size;
  std::vector<unsigned> gpus;
  Time start;  ///< Of a collective: when its last rank had its SMs.
  Time duration;
  unsigned ranks = 0;  ///< More than its `gpus` if it was widened.
  std::uint32_t tenant = 0;
  std::vector<std::uint32_t> commands;  ///< The place in the trace of each rank's call; of a group, its last.
  Time wait;                            ///< For which the first rank to be ready waited for the last.
  std::uint64_t count = 1;              ///< In a condensed result it stands for its like, and has their mean times.

  bool operator==(const TransferResult&) const = default;
};

/// What crossed the links. It is empty for a run on one module that reads no host memory.
struct FabricResult {
  Bytes remote_bytes;             ///< Payload between modules or GPUs, counted once however many hops it took.
  Bytes transfer_dram_bytes;      ///< What transfers and moving pages read from and wrote to DRAM.
  Time in_use;                    ///< For which a transfer was under way, or a packet on a link.
  double joules = 0;              ///< In all links.
  std::vector<LinkResult> links;  ///< Those of the nodes whose GPUs are simulated, and the busiest of all.
  std::vector<std::string> ends;  ///< The modules in use, their hosts, and switches that reduce or multicast.
  std::vector<std::vector<Bytes>> traffic;  ///< Payload from each of `ends` to each.
  std::vector<HomeResult> homes;
  std::vector<TransferResult> transfers;

  bool operator==(const FabricResult&) const = default;
};

}  // namespace warpline::models
