#include "daemon/service/metrics.hpp"

#include "core/installation.hpp"

namespace skelcast::daemon::service {
namespace {

class MetricsText {
 public:
  /// By Prometheus's convention, the name tells a counter from a gauge.
  void add(std::string_view name, auto value, std::string_view help, std::string_view labels = "") {
    const std::string_view type = name.ends_with("_total") ? "counter" : "gauge";
    if (std::exchange(last_name_, name) != name)
      text_ += fmt::format("# HELP skelcast_{0} {1}\n# TYPE skelcast_{0} {2}\n", name, help, type);
    text_ += fmt::format("skelcast_{}{} {}\n", name, labels, value);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string_view last_name_;
};

void add_health_metrics(MetricsText& metrics, const Health& health) {
  metrics.add("info", 1, "The version and the mode.",
              fmt::format(R"({{version="{}",mode="{}"}})", core::version(),
                          core::name_of(health.configuration.settings.mode)));
  metrics.add("healthy", health.trouble.empty() ? 1 : 0, "Whether every part is doing its job.");
  metrics.add("setting_problems", health.configuration.problems.size(), "Bad or unknown settings.");
  metrics.add("start_time_seconds", health.started.time_since_epoch().count(), "When the daemon started.");
  metrics.add("last_pass_time_seconds", health.last_pass.time_since_epoch().count(),
              "When the last pass ran.");
  metrics.add("last_pass_duration_seconds", health.last_pass_took.count(), "What the last pass took.");
  metrics.add("passes_total", health.passes, "Passes over the queue.");
  metrics.add("slurm_calls_total", health.slurm_calls, "Calls to slurmctld.");
  metrics.add("pending_jobs", health.pending_jobs, "Waiting jobs.");
  metrics.add("running_jobs", health.running_jobs, "Running jobs.");
  metrics.add("predicted_jobs", health.predicted_jobs, "Jobs that have a prediction.");
  metrics.add("placements_total", health.placements, "Jobs steered to a class.");
  metrics.add("promotions_total", health.promotions, "Jobs promoted into a gap.");
  metrics.add("penalised_users", health.penalties.size(), "Users whose jobs get no bonus for now.");
  metrics.add("traces_refused_total", health.traces_refused, "Traces that gave no skeleton.");
  metrics.add("running_probes", health.probes_running, "Probes under way.");
  metrics.add("probes_finished_total", health.probes_finished, "Probes that gave a result.");
  metrics.add("probes_failed_total", health.probes_failed, "Probes that gave none.");
  metrics.add("probe_node_seconds_total", health.probe_cost.count(), "Node time spent on probes.");
  metrics.add("probe_budget_node_seconds", health.probe_budget_left.count(), "Node time left for probes.");
}

void add_coverage_metrics(MetricsText& metrics, const Coverage& coverage) {
  constexpr double kSecondsAnHour = 3600;
  const auto label_of = [](const Coverage::Service& service) {
    return fmt::format(R"({{service="{}"}})", service.name);
  };
  metrics.add("ended_jobs_total", coverage.all.jobs, "Jobs that ran and ended.");
  metrics.add("ended_core_seconds_total", kSecondsAnHour * coverage.all.core_hours,
              "Their processors times their runtimes.");
  for (const Coverage::Service& service : coverage.services)
    metrics.add("covered_jobs_total", service.given.jobs, "Ended jobs that had this service.",
                label_of(service));
  for (const Coverage::Service& service : coverage.services)
    metrics.add("covered_core_seconds_total", kSecondsAnHour * service.given.core_hours,
                "Their share of the core time.", label_of(service));
  metrics.add("scored_jobs_total", coverage.scored, "Predicted jobs that completed or timed out.");
  metrics.add("accuracy_total", coverage.accuracy,
              "The sum over those of shorter / longer, of prediction and runtime.");
  metrics.add("within_bound_total", coverage.within_bound, "Those that ended within their 90% bound.");
  metrics.add("overruns_total", coverage.overruns, "Promoted jobs that delayed the blocked job.");
  metrics.add("overrun_delay_seconds_total", coverage.delay.count(), "By how much they did.");
}

void add_cache_metrics(MetricsText& metrics, const skeleton_cache::Usage& usage) {
  metrics.add("cache_bytes", usage.bytes, "Room that records take.");
  metrics.add("cache_limit_bytes", usage.limits.map_bytes, "Room at which eviction starts.");
  metrics.add("cache_skeletons", usage.skeletons, "Skeletons in the cache.");
  metrics.add("cache_outcomes", usage.outcomes, "Finished jobs in the history.");
  metrics.add("cache_evictions_total", usage.evicted, "Records removed for lack of room.");
}

}  // namespace

std::string gather_metrics(const Context& context) {
  MetricsText metrics;
  Health health = context.control.health();
  health.trouble = all_trouble(health, context.upkeep);
  add_health_metrics(metrics, health);
  add_coverage_metrics(metrics, health.coverage);
  add_cache_metrics(metrics, context.cache.usage());
  metrics.add("cache_set_aside", context.cache.set_aside() ? 1 : 0,
              "Whether the start found a damaged cache.");

  const NodeReport nodes = context.control.nodes();
  metrics.add("node_classes", nodes.classes.size(), "Node classes.");
  metrics.add("unclassified_nodes", nodes.unclassified.size(), "Nodes that await their survey.");

  metrics.add("requests_answered_total", context.traffic.answered.load(), "Requests of the CLI answered.");
  metrics.add("requests_refused_total", context.traffic.refused.load(), "Requests declined, with a reason.");
  metrics.add("connections_dropped_total", context.traffic.dropped.load(),
              "Peers unauthenticated or too slow.");
  return metrics.text();
}

}  // namespace skelcast::daemon::service
