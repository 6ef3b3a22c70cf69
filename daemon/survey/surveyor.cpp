// The survey's loop: reconcile with Slurm, collect, plan a round when the last is over, submit, publish.
#include "daemon/survey/surveyor.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "clustering/topology.hpp"
#include "core/hostlist.hpp"

namespace skelcast::daemon {
namespace {

constexpr const char* kSurveyState = "survey";
/// The same with no measurements, so that what an administrator decided cannot be lost with them.
constexpr const char* kPinsState = "pins";

/// How long nodes may lag a job's end.
constexpr std::chrono::seconds kSurveyListingLag{15};
/// How often a settled survey looks for work on nodes that have come free.
constexpr std::chrono::seconds kSurveyReplanPeriod{10};
/// A survey that takes longer than this publishes what it has so far.
constexpr std::chrono::minutes kSurveyPublishPeriod{15};

}  // namespace

Surveyor::Surveyor(Context& context, SiteJobs& site_jobs) : context_(context), site_jobs_(site_jobs) {
  for (const char* name : {kPinsState, kSurveyState}) {
    try {
      if (const auto saved = context.cache.find_state(name)) state_ = survey::decode_state(*saved);
    } catch (const std::exception& error) {
      spdlog::error("surveying all nodes afresh: {}", error.what());
    }
  }
  classes_ = state_.catalogue.published();
}

void Surveyor::tick(const core::ClusterState& cluster) {
  if (!last_settled_) last_settled_ = cluster.now;
  slurm_nodes_.clear();
  for (const core::SlurmNode& node : cluster.nodes) slurm_nodes_.insert(node.name);
  if (survey::reconcile(state_, cluster)) unpublished_ = under_way_ = true;
  trouble_ = node_setbacks_.cause(cluster);
  if (trouble_.empty()) trouble_ = link_setbacks_.cause(cluster);
  if (trouble_.empty()) trouble_ = survey::missing_partition(cluster, context_.settings());
  context_.troubles["survey"] = context_.off() ? "" : trouble_;

  const std::string hindrance = site_jobs_.hindrance();
  const bool may_run = hindrance.empty();
  if (!may_run) trouble_ = "no survey can run: " + hindrance;
  const auto free = may_run ? survey::find_free_nodes(cluster, context_.settings()) : survey::FreeNodes{};
  const bool between_rounds = jobs_ == 0 && tasks_.empty();
  if (between_rounds && under_way_ && nodes_are_completing(cluster)) return;
  if (between_rounds && (under_way_ || cluster.now >= last_planned_ + kSurveyReplanPeriod)) {
    if (under_way_) state_.measurements.drop_obsolete_links();
    tasks_ = survey::plan_tasks(state_.measurements, free, node_setbacks_, link_setbacks_, cluster.now);
    under_way_ = !tasks_.empty();
    last_planned_ = cluster.now;
    released_.clear();
  }
  submit_tasks(free, cluster);

  if (!under_way_ || cluster.now >= *last_settled_ + kSurveyPublishPeriod) {
    last_settled_ = cluster.now;
    if (unpublished_) publish();
  }
  save();
}

void Surveyor::save() {
  if (!unsaved_) return;
  context_.cache.put_state(
      kPinsState,
      survey::encode_state({.pins = state_.pins, .catalogue = {.last_id = state_.catalogue.last_id}}));
  context_.cache.put_state(kSurveyState, survey::encode_state(state_));
  unsaved_ = false;
}

/// A node is not idle for a moment after a survey job. That must not pass for the end of the survey.
bool Surveyor::nodes_are_completing(const core::ClusterState& cluster) const {
  return cluster.now < last_job_seen_ + kSurveyListingLag &&
         std::ranges::any_of(cluster.nodes, [this](const core::SlurmNode& node) {
           return node.usable && !node.idle && released_.contains(node.name);
         });
}

void Surveyor::take_report(const survey::Task& task, const SiteJobEnd& end, const core::SlurmNode& node) {
  const core::Instant now = last_job_seen_ = context_.clock.now();
  --jobs_;
  released_.insert(task.nodes.begin(), task.nodes.end());
  survey::Setbacks& setbacks = task.measures_links() ? link_setbacks_ : node_setbacks_;
  try {
    if (!end.failure.empty()) throw std::runtime_error(end.failure);
    if (!end.result) return;
    const core::SurveyReport report = survey::read_report(task, *end.result);
    for (const core::SurveyedLink& link : report.links)
      state_.measurements.add_link({link.from, link.to}, link.rates);
    if (!task.measures_links()) {
      state_.measurements.add_node(node.name, clustering::hardware_from_xml(report.topology), report.kernels);
      state_.registrations[node.name] = {now, node.booted, node.cpus, node.memory_mib};
    }
    unpublished_ = true;
    for (const std::string& name : task.nodes) setbacks.clear(name);
  } catch (const std::exception& error) {
    const std::string cause =
        fmt::format("the survey of {}{} failed: {}", task.measures_links() ? "links among " : "",
                    core::compress_hostlist(task.nodes), error.what());
    spdlog::warn("{}", cause);
    for (const std::string& name : task.nodes) setbacks.add(name, now, cause, end.refused);
  }
}

/// A task whose nodes have been taken since it was planned is dropped. A later round plans it again.
void Surveyor::submit_tasks(const survey::FreeNodes& free, const core::ClusterState& cluster) {
  for (; !tasks_.empty() && jobs_ < context_.settings().survey_parallel; tasks_.pop_front()) {
    const survey::Task& task = tasks_.front();
    const auto has_them_free = [&](const auto& partition) {
      return std::ranges::all_of(task.nodes,
                                 [&](const std::string& node) { return partition.second.contains(node); });
    };
    if (std::ranges::none_of(free, has_them_free)) continue;
    const core::SlurmNode& node =
        *std::ranges::find(cluster.nodes, task.nodes.front(), &core::SlurmNode::name);
    site_jobs_.start(survey::job_for(task, context_.settings()), "", cluster,
                     [this, task, node](const SiteJobEnd& end) { take_report(task, end, node); });
    ++jobs_;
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
  tasks_.clear();
  trouble_.clear();
  under_way_ = unsaved_ = true;
}

void Surveyor::retry_now() {
  node_setbacks_.end_pauses();
  link_setbacks_.end_pauses();
  under_way_ |= !trouble_.empty();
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
  save();
}

}  // namespace skelcast::daemon
