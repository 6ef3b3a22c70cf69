#include "bench/faults/trial.hpp"

#include <fmt/core.h>

namespace skelcast::bench {

using nlohmann::json;

Trial::Trial() {
  std::filesystem::copy_file(test::built_path("bench/programs/skelcast-shapes"),
                             cluster.directory() / "shapes");
  await_health();
}

json Trial::ask(const std::string& arguments) const {
  return json::parse(cluster.ask("skelcast " + arguments + " --json", "root"));
}

std::set<std::string> Trial::skeleton_ids() const {
  const json listed = ask("cache list");
  std::set<std::string> ids;
  for (const json& skeleton : listed.at("skeletons")) ids.insert(skeleton.at("id").get<std::string>());
  return ids;
}

std::uint64_t Trial::outcomes() const { return ask("status").at("cache").at("outcomes"); }

core::JobId Trial::submit_new_work(const std::string& then) {
  const double length = std::uniform_real_distribution(0.02, 0.03)(random);
  return cluster.submit("-n2 -t 5 --requeue", fmt::format("srun ./shapes solver {}\n{}", length, then));
}

void Trial::await_health() const {
  test::wait_until("the daemon is healthy", [&] {
    const test::Finished status = cluster.run("skelcast status --json");
    return status.status == 0 && json::parse(status.out).at("healthy") == true && cluster.marks_jobs();
  });
}

void Trial::await_outcome(core::JobId job) const {
  require(cluster.wait_for_end(job).at("JobState") == "COMPLETED", "job " + test::text(job) + " completes");
  test::wait_until("the outcome of job " + test::text(job) + " is stored", [&] {
    const test::Finished explained = cluster.run("skelcast explain --json " + test::text(job));
    return explained.status == 0 && !json::parse(explained.out).at("elapsed_seconds").is_null();
  });
}

std::string Trial::await_new_skeleton(const std::set<std::string>& known) const {
  std::string found;
  test::wait_until("a new skeleton is cached", [&] {
    for (const std::string& id : skeleton_ids()) {
      if (!known.contains(id)) found = id;
    }
    return !found.empty();
  });
  return found;
}

void require(bool holds, const std::string& expectation) {
  if (!holds) throw std::runtime_error("it is not so that " + expectation);
}

}  // namespace skelcast::bench
