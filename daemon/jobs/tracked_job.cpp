#include "daemon/jobs/tracked_job.hpp"

#include <algorithm>

namespace skelcast::daemon {

void TrackedJob::journal(core::Action action) {
  // Past this, a journal keeps its first half and its latest.
  constexpr std::size_t kMaxEntries = 64;
  if (record.actions.size() >= kMaxEntries) record.actions.erase(record.actions.begin() + kMaxEntries / 2);
  record.actions.push_back(std::move(action));
  unsaved = true;
}

std::optional<core::RuntimeDistribution> TrackedJob::runtime_on(
    std::optional<core::NodeClassId> node_class) const {
  const core::Prediction* prediction = core::prediction_on(record.predictions, node_class);
  return contract.runtime || prediction == nullptr ? contract.runtime : prediction->runtime;
}

void TrackedJob::note_program(const std::string& name) {
  if (name.empty() || std::ranges::count(record.programs, name) > 0) return;
  record.programs.push_back(name);
  unsaved = true;
}

}  // namespace skelcast::daemon
