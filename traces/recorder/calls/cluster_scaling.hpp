#pragma once

#include <algorithm>

namespace warpline::recorder {

/// How many clusters of `size` blocks fill `sms` SMs, if `clusters` fill the GPU's `real_sms`. GPCs of odd sizes waste
/// a few SMs of the whole GPU, so rounding down would leave a whole cluster's worth of a small part idle.
constexpr int clusters_on(int sms, int real_sms, int clusters, int size) {
  const int blocks_per_sm = (clusters * size + real_sms - 1) / real_sms;
  const int in_proportion = (clusters * sms + real_sms / 2) / real_sms;
  return std::max(1, std::min(in_proportion, sms * blocks_per_sm / size));
}

}  // namespace warpline::recorder
