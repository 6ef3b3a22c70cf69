// The baselines: EASY backfill in order of arrival, with a choice of what the planner believes.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "simulator/policy.hpp"

namespace skelcast::simulator {

enum class PlannerBelief : std::uint8_t {
  time_limit,
  /// The mean of the user's two latest jobs (Tsafrir, Etsion and Feitelson's EASY++).
  last_two,
  true_runtime,
};

class EasyPolicy final : public Policy {
 public:
  /// `workload` must outlive the policy.
  EasyPolicy(const Workload& workload, PlannerBelief belief, BackfillOrder order);

  [[nodiscard]] BackfillOrder backfill_order() const override { return order_; }
  WaitingJob admit(JobIndex job, core::Instant now) override;
  Forecast finish(JobIndex job, const Start& start, core::Instant now) override;

 private:
  [[nodiscard]] Duration believed_runtime(JobIndex job) const;

  const Workload* workload_;
  PlannerBelief belief_;
  BackfillOrder order_;
  std::vector<Duration> believed_;
  /// By user, the older first. Zero until there is one.
  std::unordered_map<std::uint32_t, std::array<Duration, 2>> latest_runtimes_;
};

}  // namespace skelcast::simulator
