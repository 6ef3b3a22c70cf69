// The survey's loop: reconcile with Slurm, collect, plan a round when the last is over, submit, publish.
#include "daemon/survey/surveyor.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "clustering/topology.hpp"
#include "core/hostlist.hpp"

namespace skelcast::daemon {
namespace {

/// Long enough for a backfill cycle to start the job.
constexpr std::chrono::seconds kSurveyWaitLimit{60};
/// Slurm's own time limit ends a job first, unless a node has stopped answering.
constexpr std::chrono::seconds kSurveyOverdue{150};
/// How long Slurm's lists may lag a submission, and nodes a job's end.
constexpr std::chrono::seconds kSurveyListingLag{15};
/// How often a settled survey looks for work on nodes that have come free.
constexpr std::chrono::seconds kSurveyReplanPeriod{10};
/// A survey that takes longer than this publishes what it has so far.
constexpr std::chrono::minutes kSurveyPublishPeriod{15};

const core::SlurmNode* find_surveyed_node(const core::ClusterState& cluster, const std::string& name) {
  const auto node = std::ranges::find(cluster.nodes, name, &core::SlurmNode::name);
  return node == cluster.nodes.end() ? nullptr : &*node;
}

}  // namespace

Surveyor::Surveyor(slurm::SlurmClient& slurm, const std::optional<std::string>& saved) : slurm_(slurm) {
  try {
    if (saved) state_ = survey::decode_state(*saved);
  } catch (const std::exception& error) {
    spdlog::error("surveying all nodes afresh: {}", error.what());
  }
  classes_ = state_.catalogue.published();
}

void Surveyor::tick(const core::ClusterState& cluster, const core::Settings& settings) {
  if (!has_ticked_) {
    survey::clear_abandoned_jobs(slurm_, cluster, settings);
    last_settled_ = cluster.now;
    has_ticked_ = true;
  }
  slurm_nodes_.clear();
  for (const core::SlurmNode& node : cluster.nodes) slurm_nodes_.insert(node.name);
  if (survey::reconcile(state_, cluster)) unpublished_ = under_way_ = true;
  collect_jobs(cluster);

  const auto free =
      settings.mode == core::Mode::off ? survey::FreeNodes{} : survey::find_free_nodes(cluster, settings);
  const bool between_rounds = jobs_.empty() && errands_.empty();
  if (between_rounds && under_way_ && nodes_are_completing(cluster)) return;
  if (between_rounds && (under_way_ || cluster.now >= last_planned_ + kSurveyReplanPeriod)) {
    errands_ = survey::plan_errands(state_.measurements, free, node_setbacks_, link_setbacks_, cluster.now);
    under_way_ = !errands_.empty();
    last_planned_ = cluster.now;
    released_.clear();
  }
  submit_errands(free, settings, cluster.now);

  if (under_way_ && cluster.now < last_settled_ + kSurveyPublishPeriod) return;
  last_settled_ = cluster.now;
  if (unpublished_) publish();
}

/// A node is not idle for a moment after a survey job. That must not pass for the end of the survey.
bool Surveyor::nodes_are_completing(const core::ClusterState& cluster) const {
  return cluster.now < last_job_seen_ + kSurveyListingLag &&
         std::ranges::any_of(cluster.nodes, [this](const core::SlurmNode& node) {
           return node.usable && !node.idle && released_.contains(node.name);
         });
}

void Surveyor::collect_jobs(const core::ClusterState& cluster) {
  if (jobs_.empty()) return;
  last_job_seen_ = cluster.now;
  jobs_.remove_if([&](const survey::Job& job) {
    const auto record = std::ranges::find(cluster.jobs, job.id(), &core::SlurmJob::id);
    if (!collect(job, record == cluster.jobs.end() ? nullptr : &*record, cluster)) return false;
    released_.insert(job.errand().nodes.begin(), job.errand().nodes.end());
    return true;
  });
  if (jobs_.empty()) state_.measurements.drop_obsolete_links();
}

/// Returns whether the job is done with.
bool Surveyor::collect(const survey::Job& job, const core::SlurmJob* record,
                       const core::ClusterState& cluster) {
  const auto age = cluster.now - job.submitted();
  const bool ended = record == nullptr ? age > kSurveyListingLag : record->state == core::JobState::ended;
  if (ended || job.has_reported()) {
    take_report(job, cluster);
    return true;
  }

  const auto is_lost = [&](const std::string& name) {
    const core::SlurmNode* node = find_surveyed_node(cluster, name);
    return node == nullptr || !node->usable;
  };
  const bool pending = record != nullptr && record->state == core::JobState::pending;
  const bool overdue = age > (pending ? kSurveyWaitLimit : kSurveyOverdue);
  if (!overdue && std::ranges::none_of(job.errand().nodes, is_lost) &&
      (pending || !survey::is_in_the_way(job.errand(), job.submitted(), cluster))) {
    return false;
  }
  try {
    slurm_.cancel(job.id());
  } catch (const slurm::SlurmError& error) {
    spdlog::warn("leaving survey job {} to its time limit: {}", core::raw(job.id()), error.what());
  }
  if (overdue) record_failure(job.errand(), pending ? "it did not start" : "it did not end", cluster.now);
  return true;
}

void Surveyor::take_report(const survey::Job& job, const core::ClusterState& cluster) {
  const survey::Errand& errand = job.errand();
  try {
    const core::SurveyReport report = job.read_report();
    unpublished_ = true;
    for (const core::SurveyedLink& link : report.links) {
      state_.measurements.add_link({link.from, link.to}, link.rates);
    }
    const core::SlurmNode* node =
        errand.measures_links() ? nullptr : find_surveyed_node(cluster, errand.nodes.front());
    if (node != nullptr) {
      state_.measurements.add_node(node->name, clustering::hardware_from_xml(report.topology),
                                   report.kernels);
      state_.registrations[node->name] = {cluster.now, node->booted, node->cpus, node->memory_mib};
    }
    for (const std::string& name : errand.nodes) {
      (errand.measures_links() ? link_setbacks_ : node_setbacks_).clear(name);
    }
  } catch (const std::exception& error) {
    record_failure(errand, error.what(), cluster.now);
  }
}

void Surveyor::record_failure(const survey::Errand& errand, std::string_view cause, core::Instant now) {
  spdlog::warn("the survey of {}{} failed: {}", errand.measures_links() ? "links among " : "",
               core::compress_hostlist(errand.nodes), cause);
  for (const std::string& node : errand.nodes) {
    (errand.measures_links() ? link_setbacks_ : node_setbacks_).add(node, now);
  }
}

/// An errand whose nodes have been taken since it was planned is dropped. A later round plans it again.
void Surveyor::submit_errands(const survey::FreeNodes& free, const core::Settings& settings,
                              core::Instant now) {
  while (!errands_.empty() && jobs_.size() < settings.survey_parallel) {
    const survey::Errand errand = std::move(errands_.front());
    errands_.pop_front();
    const auto partition = free.find(errand.partition);
    const auto is_free = [&](const std::string& node) { return partition->second.contains(node); };
    if (partition == free.end() || !std::ranges::all_of(errand.nodes, is_free)) continue;
    try {
      jobs_.emplace_back(slurm_, errand, settings, now);
    } catch (const std::runtime_error& error) {
      record_failure(errand, error.what(), now);
      return;
    }
  }
}

void Surveyor::publish() {
  state_.catalogue = clustering::classify(state_.measurements, state_.pins, state_.catalogue);
  const std::vector<core::NodeClass> before = std::exchange(classes_, state_.catalogue.published());
  for (const core::NodeClass& now : classes_) {
    const auto then = std::ranges::find(before, now.id, &core::NodeClass::id);
    if (then != before.end() && then->generation == now.generation && then->nodes == now.nodes &&
        then->outliers == now.outliers) {
      continue;
    }
    spdlog::info("node class {}, generation {}: {}", now.name, now.generation,
                 core::compress_hostlist(now.nodes));
    if (!now.outliers.empty()) {
      spdlog::warn("much slower than the rest of {}: {}", now.name, core::compress_hostlist(now.outliers));
    }
  }
  unpublished_ = false;
  unsaved_ = true;
}

std::vector<std::string> Surveyor::unclassified() const {
  std::set<std::string> left = slurm_nodes_;
  for (const core::NodeClass& node_class : classes_) {
    for (const std::string& node : node_class.nodes) left.erase(node);
  }
  return {left.begin(), left.end()};
}

void Surveyor::check_known(const std::vector<std::string>& nodes) const {
  std::vector<std::string> unknown;
  std::ranges::copy_if(nodes, std::back_inserter(unknown), [this](const std::string& node) {
    return !slurm_nodes_.contains(node) && !state_.measurements.nodes.contains(node) &&
           !state_.pins.contains(node);
  });
  if (unknown.empty()) return;
  throw std::invalid_argument(
      fmt::format("Slurm has no node {}; see `sinfo -N`", core::compress_hostlist(unknown)));
}

void Surveyor::survey_again(const std::vector<std::string>& nodes) {
  check_known(nodes);
  const std::set<std::string> chosen(nodes.begin(), nodes.end());
  for (auto& [name, node] : state_.measurements.nodes) {
    if (chosen.empty() || chosen.contains(name)) node.stale = true;
  }
  state_.measurements.doubt_links_of_stale_nodes();
  node_setbacks_ = link_setbacks_ = {};
  errands_.clear();
  under_way_ = unsaved_ = true;
}

void Surveyor::pin(const std::vector<std::string>& nodes, const std::string& class_name) {
  check_known(nodes);
  if (!class_name.empty()) clustering::check_pin_name(class_name, state_.catalogue);
  for (const std::string& node : nodes) {
    if (class_name.empty()) {
      state_.pins.erase(node);
    } else {
      state_.pins[node] = class_name;
    }
  }
  publish();
}

std::optional<std::string> Surveyor::take_unsaved_state() {
  if (!std::exchange(unsaved_, false)) return std::nullopt;
  return survey::encode_state(state_);
}

}  // namespace skelcast::daemon
