#include "bench/workload/starts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace skelcast::workload {

void StartForecasts::look(const test::Cluster& cluster) {
  // While a job is put off for placing, squeue only repeats the time that Skelcast gave it.
  const std::string printed = cluster.ask(
      "SLURM_TIME_FORMAT=%s squeue --start -h -o '%A %S %r' | awk '!/N.A|BeginTime/ { print $1, $2 }'; "
      "skelcast queue --json",
      "root");
  std::istringstream lines{printed.substr(0, printed.find('{'))};
  for (long job = 0, start = 0; lines >> job >> start;)
    slurms_.try_emplace(core::JobId{static_cast<std::uint32_t>(job)}, start);
  const auto listed = nlohmann::json::parse(printed.substr(printed.find('{')));
  for (const nlohmann::json& job : listed.at("jobs")) {
    if (job.at("state") == "PENDING" && !job.at("expected_start").is_null())
      ours_.try_emplace(core::JobId{job.at("id").get<std::uint32_t>()}, job.at("expected_start").get<long>());
  }
}

void StartForecasts::print(const std::vector<Ran>& ran) const {
  std::vector<long> ours;
  std::vector<long> slurms;
  for (const Ran& job : ran) {
    if (!ours_.contains(job.id) || !slurms_.contains(job.id)) continue;
    ours.push_back(std::abs(ours_.at(job.id) - job.started));
    slurms.push_back(std::abs(slurms_.at(job.id) - job.started));
  }
  for (auto* errors : {&ours, &slurms}) std::ranges::sort(*errors);
  fmt::print(
      "\nThe median error of the expected start, over {} jobs, is {} s. That of squeue --start is {} s.\n",
      ours.size(), ours.at(ours.size() / 2), slurms.at(slurms.size() / 2));
}

}  // namespace skelcast::workload
