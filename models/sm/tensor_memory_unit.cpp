#include "models/sm/tensor_memory_unit.hpp"

#include "models/isa/matrix_timing.hpp"
#include "models/results/launch_profile.hpp"

namespace warpline::models {

void TensorMemoryUnit::multiply(Warp& warp, const Op& op, const traces::TensorProduct& product) {
  GpcShared& gpc = sm_.gpc;
  Block& block = *warp.block;
  const MatrixTiming timing = time_tensor_product(product, gpc.spec.sm);
  enqueue(block, timing.interval, timing.latency);
  if (const unsigned peer = block.start.rank ^ 1U;
      product.pair && peer < block.start.cluster.size() && block.start.cluster[peer] != sm_.id) {
    const Cycles hop = gpc.nominal.cycle_at(gpc.delays.cluster_hop) + Cycles(1);
    gpc.post(block.start.cluster[peer], {sm_.now + hop, SmEvent::PairProduct{timing.interval}});
  }

  const std::int64_t tensor_cores = std::int64_t{gpc.spec.sm.sub_cores} * (product.pair ? 2 : 1);
  block.counters[Counter::kTensorCycles] += timing.arithmetic.count() * tensor_cores;
  block.counters[Counter::kTensorOperandCycles] += timing.operands.count() * tensor_cores;
  gpc.governor.matrix_instruction_issued();
  if (block.profile != nullptr) {
    block.profile[&op - block.launch().program->ops.data()].operations +=
        std::int64_t{2} * product.rows * product.columns * product.depth;
  }
}

void TensorMemoryUnit::enqueue(Block& block, Cycles interval, Cycles latency) {
  block.products_done = greatest(block.products_done, queue_.reserve(sm_.now, interval) + latency);
  block.busy_until = greatest(block.busy_until, block.products_done);
}

}  // namespace warpline::models
