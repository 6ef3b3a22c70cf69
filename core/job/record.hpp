// What was predicted and changed for one job, and why: the content of `skelcast explain`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/outcome.hpp"
#include "core/prediction.hpp"

namespace skelcast::core {

enum class ActionKind : std::uint8_t {
  site_factor,
  placement,
  promotion,
  reservation,
  probe,
  contract,
  restore,
};

[[nodiscard]] std::string_view name_of(ActionKind kind);

/// One thing that Skelcast did to or for a job, with the value that it replaced.
struct Action {
  Instant time;
  ActionKind kind = ActionKind::site_factor;
  /// False in shadow mode: this is what would have been done.
  bool applied = true;
  std::string before;
  std::string after;
  std::string reason;

  bool operator==(const Action&) const = default;
};

struct JobRecord {
  JobId job{};
  JobFeatures features;
  std::vector<std::string> programs;
  /// The one answer for each class that the job may run on.
  std::vector<Prediction> predictions;
  /// Each source's own word, from which the answers were made.
  std::vector<Prediction> evidence;
  /// Why there is no prediction, or why the job is left alone. Empty otherwise.
  std::string remark;
  std::optional<NodeClassId> placement;
  std::vector<Action> actions;
  std::optional<NodeClassId> ran_on;
  /// Set once the job has ended and its outcome is in the history.
  std::optional<Seconds> elapsed;
  /// See core/job/label.hpp. Empty where it is just the id.
  std::string label;
  std::string account;
  /// Set once it has started: since when it had been free to, and all that it holds.
  std::optional<Instant> eligible;
  std::optional<Instant> started;
  std::uint32_t held_processors = 0;
  /// Set once a promoted job has ended: for how long it kept the blocked job from its planned start.
  std::optional<Seconds> delay_caused;

  bool operator==(const JobRecord&) const = default;

  [[nodiscard]] std::string shown_id() const { return label.empty() ? std::to_string(raw(job)) : label; }
};

}  // namespace skelcast::core
