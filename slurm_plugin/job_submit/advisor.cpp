#include "slurm_plugin/job_submit/advisor.hpp"

#include <algorithm>
#include <utility>

namespace skelcast::plugin {

void Advisor::adopt(core::Snapshot snapshot, core::Instant written) {
  const std::lock_guard lock{mutex_};
  // The old one is freed with the parameter, after the lock, so that no submission waits for that.
  std::swap(snapshot_, snapshot);
  written_ = written;
}

bool Advisor::is_live(core::Instant now) const {
  const std::lock_guard lock{mutex_};
  return now < snapshot_.expires;
}

Advice Advisor::advise(const Enquiry& enquiry) {
  const std::lock_guard lock{mutex_};
  const core::KnownWork* work = find_work(enquiry);
  if (work == nullptr) return {};
  core::ClassOffer* offer = choose_class(*work, enquiry);
  if (offer == nullptr) return {.site_factor = work->site_factor};
  offer->idle_nodes -= work->nodes;
  return {.site_factor = work->site_factor, .node_class = offer->id, .other_nodes = offer->other_nodes};
}

const core::KnownWork* Advisor::find_work(const Enquiry& enquiry) const {
  const auto& known = snapshot_.known;
  auto work = std::ranges::lower_bound(known, enquiry.submit_key, {}, &core::KnownWork::submit_key);
  for (; work != known.end() && work->submit_key == enquiry.submit_key; ++work) {
    if (work->user == enquiry.user) return &*work;
  }
  return nullptr;
}

core::ClassOffer* Advisor::choose_class(const core::KnownWork& work, const Enquiry& enquiry) {
  if (!enquiry.may_steer || written_ < enquiry.configured) return nullptr;
  for (const core::ClassChoice& choice : work.choices) {
    if (enquiry.time_limit && *enquiry.time_limit < std::chrono::seconds{choice.upper_bound_seconds})
      continue;
    const auto offer = std::ranges::find(snapshot_.classes, choice.id, &core::ClassOffer::id);
    if (offer != snapshot_.classes.end() && offer->idle_nodes >= work.nodes) return &*offer;
  }
  return nullptr;
}

}  // namespace skelcast::plugin
