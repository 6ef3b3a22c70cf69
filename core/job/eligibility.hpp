// What Skelcast may do with a job. The plugin, the daemon, the simulator and `identify` all ask here.
//
// Every waiting job is ranked, whatever it is, since priority is relative. One that may not be `prioritise`d
// by its prediction is ranked by its limit and size.
#pragma once

#include <string_view>

#include "core/job/request.hpp"
#include "core/settings.hpp"

namespace skelcast::core {

/// True for yes.
struct Verdict {
  /// A phrase for the job's owner. Empty for yes.
  std::string_view objection;

  explicit operator bool() const { return objection.empty(); }
};

struct Eligibility {
  /// Keep a record of it.
  Verdict watch;
  /// Measure its processes from outside, for a skeleton.
  Verdict measure;
  /// Let the tracer into its MPI too.
  Verdict trace;
  /// Predict it, and learn from its elapsed time.
  Verdict predict;
  Verdict prioritise;
  Verdict place;
  Verdict promote;
};

[[nodiscard]] Eligibility eligibility(const JobRequest& job, const Settings& settings);

/// Many jobs ask for a warning signal that they never reach. Slurm does not say when it is due, so a run of
/// this length counts as the job's own only if it ends in the first half of the limit.
[[nodiscard]] Verdict ends_by_itself(const JobRequest& request, Seconds runtime);

}  // namespace skelcast::core
