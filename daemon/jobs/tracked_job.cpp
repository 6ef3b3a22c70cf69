#include "daemon/jobs/tracked_job.hpp"

#include <algorithm>

namespace skelcast::daemon {
namespace {

/// Past this, a job's journal keeps its first half and its latest.
constexpr std::size_t kMaxJournalEntries = 64;

constexpr std::chrono::seconds kFingerprintLife{30};

/// Slurm does not say when a job's warning signal is due. It is taken to be in the limit's second half.
bool ends_before_warning(const TrackedJob& job, core::Seconds runtime) {
  return job.recognition->only_warned && runtime < job.slurm.time_limit / 2;
}

}  // namespace

const core::Prediction* prediction_on(const std::vector<core::Prediction>& predictions,
                                      std::optional<core::NodeClassId> node_class) {
  auto found = std::ranges::find(predictions, node_class, &core::Prediction::node_class);
  if (found == predictions.end()) {
    found = std::ranges::max_element(predictions, {}, [](const auto& each) { return each.runtime.median; });
  }
  return found == predictions.end() ? nullptr : &*found;
}

bool TrackedJob::steerable() const {
  if (!recognition) return false;
  if (recognition->leave_alone) {
    const auto slowest = runtime(std::nullopt);
    return slowest && ends_before_warning(*this, slowest->high());
  }
  return recognition->action != recognition::Action::observe &&
         recognition->action != recognition::Action::observe_no_preload;
}

bool TrackedJob::teaches_runtime() const {
  return recognition->teaches_runtime || ends_before_warning(*this, slurm.elapsed);
}

bool TrackedJob::fingerprint_is_stale(core::Instant moment) const {
  const recognition::InputPaths& inputs = recognition->inputs;
  const bool has_none = inputs.files.empty() && inputs.executables.empty() && inputs.candidates.empty() &&
                        inputs.directories.empty();
  return !has_none && moment > fingerprinted + kFingerprintLife;
}

std::optional<core::RuntimeDistribution> TrackedJob::runtime(std::optional<core::NodeClassId> on) const {
  const core::Prediction* prediction = prediction_on(record.predictions, on);
  if (prediction == nullptr) return std::nullopt;
  return prediction->runtime;
}

void TrackedJob::journal(core::Action action) {
  if (record.actions.size() >= kMaxJournalEntries) {
    record.actions.erase(record.actions.begin() + kMaxJournalEntries / 2);
  }
  record.actions.push_back(std::move(action));
  unsaved = true;
}

}  // namespace skelcast::daemon
