#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/scenario/mig.hpp"
#include "models/scenario/scenario.hpp"

namespace warpline::advice {

inline constexpr unsigned kUnlimited = 100;

/// What one tenant is given: a MIG instance, or else an MPS limit.
struct Share {
  unsigned percent = kUnlimited;
  std::optional<models::MigProfile> profile;

  /// Whether `other`, of the same mechanism, has at least as much of everything.
  bool fits_in(const Share& other) const;
  /// Orders the shares of one mechanism.
  unsigned size() const { return profile ? profile->sms + profile->slots : percent; }
  std::string text() const;  ///< "3g.40gb" or "70%".
};

/// One way to divide the GPU.
struct Layout {
  models::Sharing sharing = models::Sharing::kMps;
  std::vector<Share> shares;             ///< For each tenant.
  std::vector<unsigned> starts;          ///< Under MIG, the first memory slot of each.
  std::vector<models::MigProfile> free;  ///< Under MIG, the largest instances that fit beside them.
};

/// Which layouts to consider.
struct Space {
  unsigned step = 10;  ///< Between MPS percentages.
  bool exhaustive = false;
  unsigned max_layouts = 1000;
  bool ranks_by_energy = false;
};

inline bool has_target(const models::TenantSpec& tenant) { return tenant.latency_target > Time(); }

/// A tenant without a target can use all that the others leave, so then nothing is left free.
bool all_have_targets(const models::Scenario& scenario);

/// The part of the GPU that a share takes: for MIG, the mean of its parts of the SMs and of the memory.
double fraction_of(const Share& share, const models::Scenario& scenario);

/// MPS has two levels: 0, normal, for the most urgent tenants, and 1, below normal, for all others.
int mps_priority(const models::TenantSpec& tenant, const models::Scenario& scenario);

/// The layouts that docs/guides/sharing.md describes, within each mechanism the kindest to the targets first. Throws
/// InputError when there are too many.
std::vector<Layout> list_layouts(const models::Scenario& scenario, const Space& space);

/// The scenario with `layout` in place of its own sharing.
models::Scenario laid_out(models::Scenario scenario, const Layout& layout);

}  // namespace warpline::advice
