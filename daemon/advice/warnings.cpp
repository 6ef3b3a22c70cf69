#include "daemon/advice/warnings.hpp"

#include <fmt/format.h>

#include "estimator/safe_limit.hpp"

namespace skelcast::daemon {
namespace {

/// Given that it has run for so long already.
double chance_of_timeout(const core::RuntimeDistribution& runtime, core::Seconds elapsed,
                         core::Seconds limit) {
  const double lasts_so_long = 1 - runtime.probability_within(elapsed);
  const bool has_outlasted_it = lasts_so_long < 0.001;
  return has_outlasted_it ? elapsed / limit : (1 - runtime.probability_within(limit)) / lasts_so_long;
}

}  // namespace

std::vector<std::string> warnings_about(const TrackedJob& job, const Context& context) {
  std::vector<std::string> warnings;
  const core::SlurmJob& slurm = job.slurm;
  const core::Seconds limit = slurm.request.time_limit;
  const auto on = slurm.state == core::JobState::pending ? slurm.mark.placed_on : job.record.ran_on;
  const std::optional<core::RuntimeDistribution> runtime = job.runtime_on(on);
  if (runtime && limit > core::Seconds{0} && chance_of_timeout(*runtime, slurm.elapsed, limit) > 0.5) {
    const bool is_class_in_doubt = !on && job.record.predictions.size() > 1;
    warnings.push_back(
        fmt::format("{}it will probably reach its time limit of {}; {} would be safe",
                    is_class_in_doubt ? "on its slowest class of nodes " : "", core::format_duration(limit),
                    core::format_duration(std::max(estimator::safe_limit(*runtime), 2 * limit))));
  }
  if (job.contract.is_broken) warnings.push_back(job.record.remark);
  const auto penalty = context.health.penalties.find(slurm.request.user);
  if (penalty != context.health.penalties.end() && slurm.state == core::JobState::pending && context.active())
    warnings.push_back(describe_penalty(penalty->second));
  return warnings;
}

}  // namespace skelcast::daemon
