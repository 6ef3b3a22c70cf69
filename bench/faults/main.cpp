// bench-faults [TRIAL [KILLS]]: strikes faults at a private cluster, and prints what came of each.
#include <fmt/core.h>

#include <cstdlib>
#include <functional>

#include "bench/faults/trial.hpp"

int main(int argc, char** argv) {
  namespace bench = skelcast::bench;
  const std::string wanted = argc > 1 ? argv[1] : "";
  const int kills = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 200;
  std::vector<std::pair<std::string, std::function<std::string(bench::Trial&)>>> trials{
      {"kills", [=](bench::Trial& trial) { return bench::kill_daemon(trial, kills); }},
      {"controller", bench::restart_controller},
      {"accounting", bench::kill_accounting},
      {"node", bench::lose_probe_node},
      {"requeue", bench::requeue_job},
      {"disk", bench::fill_disk}};
  std::erase_if(trials, [&](const auto& trial) { return !wanted.empty() && trial.first != wanted; });
  if (trials.empty() || kills < 1) {
    fmt::print(stderr,
               "usage: bench-faults [kills [COUNT] | controller | accounting | node | requeue | disk]\n");
    return 2;
  }
  if (!skelcast::test::can_run_clusters()) return 1;

  int status = 0;
  fmt::print("| Fault | Result | Observed |\n| --- | --- | --- |\n");
  for (const auto& [name, strike] : trials) {
    try {
      bench::Trial trial;
      fmt::print("| {} | passed | {} |\n", name, strike(trial));
    } catch (const std::exception& error) {
      fmt::print("| {} | FAILED | {} |\n", name, error.what());
      status = 1;
    }
    std::fflush(stdout);
  }
  return status;
}
