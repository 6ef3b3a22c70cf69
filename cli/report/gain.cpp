#include "cli/report/gain.hpp"

#include <nlohmann/json.hpp>

#include "simulator/gain.hpp"
#include "simulator/resemblance.hpp"
#include "slurm/slurm_conf.hpp"

namespace skelcast::cli::report {
namespace {

using nlohmann::json;

simulator::Site site_of(const json& runs) {
  const auto conf = slurm::SlurmConf::of_this_host();
  simulator::Site site{runs.at("processors"), runs.at("class_processors"),
                       core::priority_weights([&](const std::string& key) { return conf.value(key); }),
                       core::parse_settings(conf.value("PriorityParameters")).settings};
  if (site.priority->site.age == 0 && site.priority->site.largest_other == 0) site.priority.reset();
  return site;
}

std::optional<core::RuntimeDistribution> runtime_in(const json& triple) {
  if (triple.is_null()) return std::nullopt;
  return core::RuntimeDistribution{core::Seconds{triple.at(0).get<double>()}, triple.at(1), triple.at(2)};
}

simulator::RanJob job_in(const json& run, std::uint32_t user) {
  const auto seconds = [&](const char* name) {
    return std::chrono::seconds{run.at(name).get<std::int64_t>()};
  };
  simulator::RanJob ran{.job = {.submitted = core::Instant{seconds("eligible")},
                                .started = core::Instant{seconds("started")},
                                .elapsed = seconds("elapsed"),
                                .time_limit = seconds("limit"),
                                .processors = run.at("processors"),
                                .user = user,
                                .account = core::digest_of(run.at("account").get<std::string>()),
                                .inputs_checked = run.at("narrowed")},
                        .predicted = runtime_in(run.at("predicted"))};
  if (!run.at("class").is_null()) ran.ran_on = run.at("class").get<simulator::ClassIndex>();
  std::ranges::transform(run.at("by_class"), std::back_inserter(ran.by_class), runtime_in);
  return ran;
}

json figures_of(const simulator::Metrics& metrics) {
  return {{"mean_wait_seconds", metrics.mean_wait.count()},
          {"weighted_mean_wait_seconds", metrics.weighted_mean_wait.count()},
          {"max_wait_seconds", metrics.max_wait.count()},
          {"mean_turnaround_seconds", metrics.mean_turnaround.count()}};
}

json group_of(std::string_view name, const simulator::WaitChange& change) {
  return {{"name", name},
          {"jobs", change.jobs},
          {"wait_without_seconds", change.without.count()},
          {"saved_seconds", change.saved.count()},
          {"lost_seconds", change.lost.count()}};
}

}  // namespace

json gain_document(const json& runs) {
  std::vector<simulator::RanJob> jobs;
  std::map<std::uint32_t, std::uint32_t> users;
  std::map<core::Digest, std::string> accounts;
  for (const json& run : runs.at("runs")) {
    const auto user = users.try_emplace(run.at("user").get<std::uint32_t>(), users.size()).first;
    accounts[jobs.emplace_back(job_in(run, user->second)).job.account] = run.at("account");
  }
  simulator::Site site = site_of(runs);
  const bool is_active = site.settings.mode == core::Mode::active;
  // The daemon kept records only of jobs in scope, and simulated ones have no names to be judged by.
  const core::Settings own = std::exchange(site.settings, {});
  site.settings.placement = own.placement;
  site.settings.promotion = own.promotion;
  site.settings.max_bonus = own.max_bonus;
  const std::optional<simulator::Gain> gain = simulator::replay_gain(std::move(jobs), site);
  if (!gain) return nullptr;

  const simulator::Metrics& simulated = is_active ? gain->with : gain->without;
  json document = group_of("all", gain->all);
  document.update(
      {{"left_out", gain->left_out},
       {"has_classes", gain->has_classes},
       {"happened", figures_of(gain->happened)},
       {"without", figures_of(gain->without)},
       {"with", figures_of(gain->with)},
       {"turnaround_gain", 1 - gain->with.mean_turnaround / gain->without.mean_turnaround},
       {"resembles_what_happened",
        simulator::are_alike(simulated.mean_wait, gain->happened.mean_wait) &&
            simulator::are_alike(simulated.weighted_mean_wait, gain->happened.weighted_mean_wait)},
       {"by_size", json::array()},
       {"by_account", json::array()}});
  for (std::size_t size = 0; size < gain->by_size.size(); ++size) {
    if (gain->by_size.at(size).jobs > 0)
      document["by_size"].push_back(group_of(simulator::kSizeNames.at(size), gain->by_size.at(size)));
  }
  std::multimap<core::Seconds, core::Digest, std::greater<>> by_net_loss;
  for (const auto& [account, change] : gain->by_account)
    by_net_loss.emplace(change.lost - change.saved, account);
  for (const auto& [loss, account] : by_net_loss)
    document["by_account"].push_back(group_of(accounts.at(account), gain->by_account.at(account)));
  return document;
}

}  // namespace skelcast::cli::report
