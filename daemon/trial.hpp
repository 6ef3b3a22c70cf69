// What `skelcast doctor` asks for: one survey job and one probe, started as all others are, to see whether
// the site lets them run. Their measurements are thrown away.
#pragma once

#include "daemon/site_jobs.hpp"

namespace skelcast::daemon {

class Trial {
 public:
  Trial(Context& context, SiteJobs& site_jobs) : context_(context), site_jobs_(site_jobs) {}

  /// A trial that is under way goes on, and serves both callers.
  void request(std::string skeleton, std::uint32_t ranks);
  void tick(const scheduling::NodeMap& nodes);

  [[nodiscard]] TrialReport report() const { return {survey_.outcome, probe_.outcome}; }

 private:
  struct Part {
    TrialOutcome outcome;
    bool submitted = false;
  };

  /// Empty while the part has to wait, and once it is over.
  std::vector<std::string> nodes_for(Part& part, std::size_t wanted, const scheduling::NodeMap& nodes);
  void start_survey(const scheduling::NodeMap& nodes);
  void start_probe(const scheduling::NodeMap& nodes);
  void judge_probe(const std::string& where, const std::string& result);
  void conclude_probe(TrialOutcome outcome);

  Context& context_;
  SiteJobs& site_jobs_;
  Part survey_;
  Part probe_;
  std::string skeleton_;
  std::uint32_t ranks_ = 0;
  core::Seconds requested_{0};
};

}  // namespace skelcast::daemon
