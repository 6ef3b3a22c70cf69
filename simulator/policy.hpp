// What the simulator asks of a scheduling policy. A policy sees a job's runtime only once it has ended,
// unless it is one of the oracles that the others are measured against.
#pragma once

#include <optional>

#include "simulator/machine.hpp"

namespace skelcast::simulator {

/// What a policy expected of a job when it was submitted, cut at the job's limit.
struct Forecast {
  core::Seconds point{0};
  core::Seconds bound_90{0};
  /// What `skelcast estimate` would have advised.
  std::optional<core::Seconds> safe_limit;
};

class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  [[nodiscard]] virtual BackfillOrder backfill_order() const = 0;

  /// Gives the job's entry in the queue.
  virtual WaitingJob admit(JobIndex job, core::Instant now) = 0;

  /// Tells the policy how the job went, and gives what it had expected.
  virtual Forecast finish(JobIndex job, const Start& start, core::Instant now) = 0;

  /// Acts on the machine's queue, and has it run one pass.
  virtual void schedule(Machine& machine, core::Instant now) { machine.schedule(now); }
};

}  // namespace skelcast::simulator
