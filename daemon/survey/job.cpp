#include "daemon/survey/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/installation.hpp"
#include "core/job/own_names.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon::survey {

slurm::SiteJob job_for(const Task& task, const core::Settings& settings) {
  slurm::SiteJob job{.name = std::string{core::kSurveyJobName},
                     .command = {core::installed_program("skelcast-survey"),
                                 task.measures_links() ? "links" : "node", worker::kResultFile},
                     .nodes = task.nodes};
  if (!task.measures_links()) return job;
  const bool within_a_node =
      std::ranges::any_of(task.pairs, [](const auto& pair) { return pair.first == pair.second; });
  job.launch = {"--mpi=" + settings.mpi,
                fmt::format("--ntasks={}", task.nodes.size() * (within_a_node ? 2 : 1)),
                "--distribution=cyclic", "--overcommit", "--kill-on-bad-exit"};
  for (const auto& [one, other] : task.pairs) job.command.insert(job.command.end(), {one, other});
  return job;
}

core::SurveyReport read_report(const Task& task, std::string_view bytes) {
  core::SurveyReport report = core::decode_survey_report(bytes);
  const auto is_answered = [](const clustering::NodePair& pair, const core::SurveyedLink& link) {
    return pair.first == link.from && pair.second == link.to;
  };
  if (std::ranges::equal(task.pairs, report.links, is_answered)) return report;
  throw std::runtime_error("its report is about other links than were asked for");
}

}  // namespace skelcast::daemon::survey
