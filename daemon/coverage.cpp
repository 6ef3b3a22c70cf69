#include "daemon/coverage.hpp"

#include <algorithm>

#include "daemon/jobs/tracked_job.hpp"
#include "estimator/accuracy.hpp"
#include "scheduling/placement.hpp"

namespace skelcast::daemon {
namespace {

// Each gives nothing for a job that had that service.

std::string_view why_not_predicted(const TrackedJob& job) {
  if (!job.may.predict) return job.may.predict.objection;
  return job.at_start && !job.at_start->answers.empty() ? "" : "too little like it had run before";
}

std::string_view why_not_watched(const TrackedJob& job) {
  if (!job.may.measure) return job.may.measure.objection;
  if (job.was_seen) return "";
  if (!job.ran_its_course()) return "it failed or was cancelled";
  return "its nodes sent nothing: it was short, outside its array's sample, or they lack the SPANK plugin";
}

std::string_view why_not_probed(const TrackedJob& job) {
  if (!job.may.measure) return job.may.measure.objection;
  if (const std::string_view reason = why_not_predicted(job); !reason.empty()) return reason;
  if (std::ranges::count(job.at_start->answers, core::Source::probe, &core::Prediction::source) > 0)
    return "";
  return "no case of its program had been probed: it was new or short, or no nodes had been idle";
}

std::string_view why_not_placed(const TrackedJob& job) {
  if (job.record.placement) return "";
  if (!job.may.place) return job.may.place.objection;
  if (const std::string_view reason = why_not_predicted(job); !reason.empty()) return reason;
  if (job.at_start->answers.size() < 2) return "it had no choice of class";
  if (!scheduling::preferred_class(job.at_start->answers)) return "it runs about as fast on every class";
  if (job.inputs.precedent == Precedent::none) return "its inputs were not known to be those of earlier runs";
  return "it started before it could be placed, or waited too far down the queue";
}

}  // namespace

void Coverage::count(const TrackedJob& job) {
  const core::SlurmJob& slurm = job.slurm;
  const auto add_to = [&](Amount& amount) {
    ++amount.jobs;
    amount.core_hours += std::max(job.record.held_processors, 1U) * (slurm.elapsed / std::chrono::hours{1});
  };
  add_to(all);
  const std::array reasons{why_not_predicted(job), why_not_watched(job), why_not_probed(job),
                           why_not_placed(job)};
  for (std::size_t index = 0; index < services.size(); ++index) {
    if (reasons.at(index).empty())
      add_to(services.at(index).given);
    else
      ++services.at(index).reasons[reasons.at(index)];
  }

  if (job.record.delay_caused > core::Seconds{0}) {
    ++overruns;
    delay += *job.record.delay_caused;
  }
  const core::Prediction* answer =
      job.at_start ? core::prediction_on(job.at_start->answers, job.record.ran_on) : nullptr;
  if (answer == nullptr || !job.ran_its_course()) return;
  ++scored;
  accuracy += estimator::accuracy_of(answer->runtime.median, slurm.elapsed);
  within_bound += slurm.elapsed <= answer->runtime.quantile(0.9) ? 1 : 0;
}

}  // namespace skelcast::daemon
