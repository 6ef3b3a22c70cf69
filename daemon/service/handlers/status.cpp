// status and metrics: totals for the whole cluster, which name no user.
#include "core/file_system.hpp"
#include "core/installation.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/metrics.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

/// Even totals tell of other users' jobs.
bool hides_jobs(const Context& context, const Request& request) {
  return !request.caller.administrator && context.control.health().jobs_are_private;
}

Json cache_document(const skeleton_cache::Cache& cache, const core::Settings& settings) {
  const skeleton_cache::Usage usage = cache.usage();
  return {{"directory", settings.cache_dir().string()},
          {"network_file_system", text_or_null(core::network_file_system(settings.cache_dir()))},
          {"set_aside", text_or_null(cache.set_aside().value_or("").string())},
          {"bytes", usage.bytes},
          {"limit_bytes", usage.limits.map_bytes},
          {"skeletons", usage.skeletons},
          {"results", usage.results},
          {"jobs", usage.jobs},
          {"outcomes", usage.outcomes},
          {"evicted", usage.evicted}};
}

Json coverage_document(const Coverage& coverage) {
  constexpr std::size_t kCommonestReasons = 3;
  const auto share = [](auto part, auto whole) {
    return whole > 0 ? Json(static_cast<double>(part) / static_cast<double>(whole)) : Json();
  };
  Json document{{"jobs", coverage.all.jobs}, {"core_hours", coverage.all.core_hours}};
  for (const Coverage::Service& service : coverage.services) {
    std::vector<std::pair<std::string_view, std::uint64_t>> counted{service.reasons.begin(),
                                                                    service.reasons.end()};
    std::ranges::stable_sort(counted, std::greater{}, [](const auto& each) { return each.second; });
    counted.resize(std::min(counted.size(), kCommonestReasons));
    Json reasons = Json::array();
    for (const auto& [reason, jobs] : counted) reasons.push_back({{"reason", reason}, {"jobs", jobs}});
    document[std::string{service.name}] = {
        {"share_of_jobs", share(service.given.jobs, coverage.all.jobs)},
        {"share_of_core_hours", share(service.given.core_hours, coverage.all.core_hours)},
        {"reasons_why_not", std::move(reasons)}};
  }
  return document;
}

}  // namespace

Reply report_status(const Context& context, const Request& request) {
  const Health health = context.control.health();
  const NodeReport nodes = context.control.nodes();
  const core::Settings& settings = health.configuration.settings;
  const std::string trouble = all_trouble(health, context.upkeep);
  Json described = Json::object();
  for (const auto& setting : core::describe_settings(settings)) described[setting.name] = setting.value;

  Json document{{"version", core::version()},
                {"mode", core::name_of(settings.mode)},
                {"healthy", trouble.empty()},
                {"trouble", text_or_null(trouble)},
                {"started", unix_time(health.started)},
                {"last_pass", health.passes > 0 ? Json(unix_time(health.last_pass)) : Json()},
                {"last_pass_seconds", health.last_pass_took.count()},
                {"last_listing_seconds", health.last_listing_took.count()},
                {"plugin_lock_seconds", health.plugin_lock_time.count()},
                {"passes", health.passes},
                {"slurm_calls", health.slurm_calls},
                {"jobs",
                 {{"pending", health.pending_jobs},
                  {"running", health.running_jobs},
                  {"predicted", health.predicted_jobs}}},
                {"coverage", coverage_document(health.coverage)},
                {"placements", health.placements},
                {"promotions", health.promotions},
                {"traces_refused", health.traces_refused},
                {"probes",
                 {{"running", health.probes_running},
                  {"finished", health.probes_finished},
                  {"failed", health.probes_failed},
                  {"cost_node_seconds", health.probe_cost.count()},
                  {"budget_node_seconds", health.probe_budget_left.count()}}},
                {"nodes",
                 {{"classes", nodes.classes.size()},
                  {"unclassified", nodes.unclassified.size()},
                  {"surveying", nodes.surveying}}},
                {"cache", cache_document(context.cache, settings)},
                {"settings", std::move(described)},
                {"setting_problems", health.configuration.problems}};
  if (hides_jobs(context, request)) {
    for (const char* group : {"jobs", "probes"}) {
      for (Json& figure : document[group]) figure = nullptr;
    }
    for (const char* figure : {"coverage", "placements", "promotions", "traces_refused", "slurm_calls"})
      document[figure] = nullptr;
    for (const char* figure : {"bytes", "skeletons", "results", "jobs", "outcomes", "evicted"})
      document["cache"][figure] = nullptr;
  }
  return {std::move(document)};
}

Reply report_metrics(const Context& context, const Request& request) {
  if (hides_jobs(context, request))
    throw rpc::Refusal("permission denied: under PrivateData=jobs, only root and SlurmUser see the metrics");
  return {{{"text", gather_metrics(context)}}};
}

}  // namespace skelcast::daemon::service
