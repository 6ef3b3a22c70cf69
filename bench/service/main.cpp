// bench-service [job-submit|sbatch|queue|nodes|answers]...: what Skelcast costs slurmctld and its users.

#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <map>
#include <string_view>
#include <vector>

#include "bench/service/parts.hpp"

int main(int argc, char** argv) {
  namespace bench = skelcast::bench;
  const std::map<std::string_view, void (*)()> parts{{"job-submit", bench::time_job_submit},
                                                     {"sbatch", bench::compare_sbatch_rates},
                                                     {"queue", bench::load_the_queue},
                                                     {"nodes", bench::load_many_nodes},
                                                     {"answers", bench::time_answers}};
  std::vector<std::string_view> chosen(argv + 1, argv + argc);
  if (chosen.empty()) chosen = {"job-submit", "sbatch", "queue", "nodes", "answers"};
  if (!std::ranges::all_of(chosen, [&](std::string_view name) { return parts.contains(name); })) {
    fmt::print(stderr, "usage: scripts/bench service [job-submit|sbatch|queue|nodes|answers]...\n");
    return 2;
  }
  try {
    for (const std::string_view name : chosen) {
      parts.at(name)();
      fmt::print("\n");
      std::fflush(stdout);
    }
  } catch (const std::exception& failure) {
    fmt::print(stderr, "bench-service: {}\n", failure.what());
    return 1;
  }
}
