#include "tests/daemon/memory/site.hpp"

#include <spdlog/spdlog.h>

#include "core/job/own_names.hpp"

namespace skelcast::test {

core::JobRequest request_of(core::UserId user, std::uint32_t nodes, core::Seconds limit) {
  return {.user = user,
          .partitions = "batch",
          .processors = nodes * kCpusPerNode,
          .nodes = nodes,
          .exclusive = true,
          .time_limit = limit};
}

MemorySite::MemorySite(std::size_t slow_nodes, std::size_t fast_nodes) {
  spdlog::set_level(spdlog::level::off);
  slurm.add_nodes(slow_nodes, 0.5);
  slurm.add_nodes(fast_nodes, 1);
  restart();
}

void MemorySite::restart() {
  daemon.emplace(daemon::Surroundings{slurm, worker, slurm, cache}, slurm.conf, daemon::Threads::none);
}

void MemorySite::step() {
  // A worker's answer brings the next pass forward.
  for (int pass = 0; pass < 2; ++pass) {
    if (daemon) daemon->pass();
    slurm.follow_snapshot();
  }
  slurm.schedule();
  slurm.advance(std::chrono::ceil<std::chrono::seconds>(slurm.settings().interval));
}

void MemorySite::run_for(core::Seconds time) {
  for (const auto end = slurm.now() + time; slurm.now() < end;) step();
}

std::string MemorySite::survey() {
  run_for(std::chrono::seconds{15});
  for (int steps = 0; daemon.value().nodes().surveying; ++steps) {
    if (steps == 1000) throw std::runtime_error("the survey does not settle");
    step();
  }
  return hostlists(daemon.value().nodes().classes);
}

core::JobRecord MemorySite::run(const core::JobRequest& request, const std::string& script) {
  const core::JobId id = slurm.sbatch(request, script);
  while (slurm.at(id).state != core::JobState::ended) step();
  run_for(std::chrono::minutes{1});
  return record(id);
}

core::NodeClassId MemorySite::class_of(const std::string& node) const {
  for (const core::NodeClass& each : daemon.value().nodes().classes) {
    if (std::ranges::count(each.nodes, node) > 0) return each.id;
  }
  throw std::runtime_error(node + " is in no class");
}

std::ptrdiff_t MemorySite::probes() const {
  return std::ranges::count_if(slurm.site_jobs,
                               [](const auto& entry) { return entry.second.name == core::kProbeJobName; });
}

}  // namespace skelcast::test
