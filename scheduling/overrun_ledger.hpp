// Remembers whose jobs ran far longer than predicted. Such a user loses the bonus and promotions for a
// while, so that teaching Skelcast short times and then running long does not pay.
#pragma once

#include <map>
#include <unordered_map>

#include "core/job/outcome.hpp"

namespace skelcast::scheduling {

class OverrunLedger {
 public:
  /// Call once, as soon as a promoted job outlasts its gap. This alone brings a penalty.
  void record_broken_promotion(core::UserId user, core::Instant now);

  /// Call for every outcome. It takes several gross overruns close together to bring a penalty.
  void observe(const core::Outcome& outcome);

  /// Offences until then no longer count, even if they are told afterwards.
  void pardon(core::UserId user, core::Instant until);

  [[nodiscard]] bool penalised(core::UserId user, core::Instant now) const;
  /// Until when each user is who now is.
  [[nodiscard]] std::map<core::UserId, core::Instant> penalties(core::Instant now) const;

 private:
  /// Each offence adds to a debt of time, which is paid off as time passes.
  void add_debt(core::UserId user, core::Instant now, std::chrono::seconds debt);

  std::unordered_map<core::UserId, core::Instant> debt_paid_at_;
  std::unordered_map<core::UserId, core::Instant> pardoned_until_;
};

}  // namespace skelcast::scheduling
