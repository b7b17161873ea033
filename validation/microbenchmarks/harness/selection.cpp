#include "validation/microbenchmarks/harness/selection.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

namespace warpline::microbench {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH | FNM_LEADING_DIR) == 0;
}

}  // namespace

Selection::Selection(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {
  if (patterns_.empty()) patterns_.emplace_back("*");
  for (std::string& pattern : patterns_) {
    while (pattern.ends_with('/')) pattern.pop_back();
  }
}

Selection Selection::replay_set() {
  return Selection({
      "launch/@(empty|store|load_store|load_store_everywhere|empty_with_shared|empty_clusters)/isolated",
      "launch/block_interval/threads/@(32|256|1024)",
      "launch/wave/threads/128",
      "icache/loop/one_warp/kib/@(16|64|256)",
      "icache/once/@(again/all_sms|after_large_code/one_warp)/kib/16",
      "pipes/@(ffma|imad|imad_wide|iadd3|fsetp_and_sel|hfma2|dfma|mufu_ex2|f2i|f2fp|popc|shfl|redux)",
      "control/@(loop|if_else|loop_with_s2r|call|recursion|ragged_loop)",
      "control/ldc/@(latency/kib/1|latency/kib/32|divergent/latency)",
      "control/priority/*/wave_and_a_quarter",
      "control/syncthreads/warps/@(4|32)",
      "control/@(fence/device_after_store|cluster_sync/blocks/2|cluster_sync/everywhere)",
      "control/fence/@(together|staggered)/sms/all",
      "mma/@(f16_m16n8k16|tf32_m16n8k8|int8_m16n8k32|f64_m8n8k4)",
      "wgmma/f16_@(ss|rs)/n/@(16|64|256)",
      "wgmma/*/queue/n/128/warpgroups/*/group/@(4|16)/with_arithmetic",
      "wgmma/*/beside_loads",
      "shared/@(load32/ways/1|load32/ways/8|load128|load_in_no_lane|store128|ldmatrix_x4|add_int|remote/cluster/2)",
      "l1/interval/@(coalesced32|coalesced128|same_banks/lines/8|own_banks/lines/32)",
      "latency/@(l1/kib/16|l2/mib/1|l2_written_before|dram|tlb/mib/2048)",
      "l2/@(read|write)/lines/@(sms/1|sms/32|sms/all|cluster/16)",
      "l2/@(read|write)/sectors/@(sms/1|sms/32)",
      "l2/read_by_all/@(in_step|staggered)",
      "l2/footprint/private/mib/32",
      "l2/reread/@(nothing|write)/mib/16/time",
      "dram/@(read/sms/all|write|copy|strided/read/32_of/128|one_sm/lines/shared_kib/0)",
      "dram/loaded_latency/bytes_per_sm/16384",
      "atomics/red_float/@(one_address_one_lane|one_address|one_line|coalesced|scattered)",
      "atomics/atom_int/@(one_address_one_lane|coalesced|round_trip)",
      "async_copy/@(cp_async|mbarrier)",
      "dram/short_copy/@(cold|again)/mib/4",
      "async_copy/tma/tensor/@(round_trip/l2/bytes/1024|round_trip/l2/bytes/32768|l2/all_sms|dram/one_sm|dram/all_sms)",
      "async_copy/tma/@(multicast/cluster/2|store/l2)",
      "async_copy/tma/@(bulk/first|tensor/first|beside_wgmma)",
      "atomics/@(red_int/uniform|red_int/skewed|red_float/uniform|red_float/skewed|flag_chain|counter_barrier)",
      "atomics/flag_broadcast/*/blocks/128",
      "dram/@(loaded_copy|chain_beside|structures)",
      "reuse/@(chain|written|rows|survival)",
      "reuse/persisting/*/mib/@(4|16)",
      "clock/wgmma/pause/0/short",
  });
}

bool Selection::includes(const std::string& name) const {
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) { return matches(pattern, name); });
}

bool Selection::touches_family(const std::string& family) const {
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
    const std::string first = pattern.substr(0, pattern.find('/'));
    // A wildcard can stand for slashes too, so it may reach into any family.
    return first == family || first.find_first_of("*?[(") != std::string::npos;
  });
}

}  // namespace warpline::microbench
