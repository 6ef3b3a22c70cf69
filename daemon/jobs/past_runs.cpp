#include "daemon/jobs/past_runs.hpp"

#include <algorithm>
#include <functional>

#include "core/job/numbers.hpp"
#include "core/job/submit_key.hpp"

namespace skelcast::daemon {
namespace {

constexpr std::size_t kMaxRunsPerPlace = 256;
constexpr std::size_t kMaxPlaces = 100'000;

/// A file's numbers do not show all that an edit changed, so here only the launch lines may differ.
core::Digest exact_form_of(const core::JobFeatures& job) {
  const core::Digest form = core::form_of(job);
  return form.known() ? form.with(job.work.inputs) : form;
}

}  // namespace

core::Digest place_of(const core::JobFeatures& job) { return core::place_key(job.user, job.directory); }

void PastRuns::add(const core::Outcome& outcome) {
  const core::JobFeatures& job = outcome.features;
  // What such a run left cannot be told from an edit, so all of it counts as one.
  if (!job.directory.known() || outcome.input_was_edited) return;
  if (runs_.size() > kMaxPlaces) runs_.clear();
  std::deque<Run>& runs = runs_[place_of(job)];
  if (runs.size() == kMaxRunsPerPlace) runs.pop_front();
  Run& run = runs.emplace_back(
      Run{outcome.started(), outcome.ended, job.work.submission, job.work.case_key, job.user});
  if (outcome.ending != core::Ending::completed) return;
  run.work = job.work.case_key.with(job.work.inputs);
  run.form = exact_form_of(job);
  run.numbers = core::numbers_of(job);
}

void PastRuns::forget(core::UserId user) {
  std::erase_if(runs_, [&](const auto& place) { return place.second.front().user == user; });
}

const std::deque<PastRuns::Run>& PastRuns::beside(const core::JobFeatures& job) const {
  static const std::deque<Run> kNone;
  const auto found = runs_.find(place_of(job));
  return found == runs_.end() ? kNone : found->second;
}

bool PastRuns::leaves_room_between(const core::JobFeatures& job) const {
  const core::Digest form = exact_form_of(job);
  const std::vector<double> numbers = core::numbers_of(job);
  return form.known() && std::ranges::any_of(beside(job), [&](const Run& run) {
           return run.form == form && run.numbers != numbers;
         });
}

Precedent PastRuns::precedent_for(const core::JobFeatures& job, core::Instant since) const {
  const core::Digest work = job.work.case_key.with(job.work.inputs);
  const core::Digest form = exact_form_of(job);
  const std::vector<double> numbers = core::numbers_of(job);
  bool has_smaller = false;
  bool has_larger = false;
  for (const Run& run : beside(job)) {
    if (run.start < since) continue;
    if (run.work == work) return Precedent::same;
    // With equal numbers, it differs in something that was not measured.
    if (!form.known() || run.form != form || run.numbers == numbers) continue;
    has_smaller = has_smaller || std::ranges::equal(run.numbers, numbers, std::less_equal{});
    has_larger = has_larger || std::ranges::equal(run.numbers, numbers, std::greater_equal{});
  }
  return has_smaller && has_larger ? Precedent::between : Precedent::none;
}

}  // namespace skelcast::daemon
