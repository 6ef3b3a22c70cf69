// The jobs of the workload benchmark: four users, each with one program that is rarely given the same input
// twice.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::workload {

struct Program {
  const char* name;
  const char* user;
  /// Takes the size.
  const char* command;
  int nodes;
  int array_tasks;
  int smallest;
  int largest;
  /// How many times it is submitted in one run of the workload.
  int submissions;
};

extern const std::array<Program, 4> kPrograms;

struct Job {
  const Program* program = nullptr;
  int size = 0;
  /// Nodes to keep it from.
  std::string excluded;
};

/// In the order of arrival. Sizes are spread evenly in their logarithms.
[[nodiscard]] std::vector<Job> draw_jobs(unsigned seed);

/// Gives each user a directory with their program's inputs.
void install_programs(const test::Cluster& cluster);

core::JobId submit(const test::Cluster& cluster, const Job& job);  // NOLINT(*-nodiscard)

/// A job or an array's task, as slurmdbd has it. Times are seconds since 1970.
struct Ran {
  core::JobId id{};
  long submitted = 0;
  long started = 0;
  long ended = 0;
  bool completed = false;
};

/// Waits until these have ended. An array gives each of its tasks.
[[nodiscard]] std::vector<Ran> await_jobs(const test::Cluster& cluster, const std::vector<core::JobId>& ids,
                                          std::size_t tasks);

}  // namespace skelcast::workload
