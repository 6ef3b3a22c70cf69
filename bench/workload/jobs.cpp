#include "bench/workload/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>
#include <thread>

namespace skelcast::workload {

const std::array<Program, 4> kPrograms{{
    {"film", "nobody", "srun lmp -in film.lmp -log none -var steps {}", 2, 0, 40, 250, 8},
    {"rod", "games", "srun lmp -in rod.lmp -log none -var steps {}", 2, 0, 80, 700, 8},
    {"primes", "man", "/usr/bin/python3 primes.py --below {}000", 1, 0, 100, 700, 10},
    {"walks", "lp", "perl walk.pl --steps {}000000", 1, 4, 10, 40, 2},
}};

std::vector<Job> draw_jobs(unsigned seed) {
  std::mt19937 random{seed};
  std::vector<Job> jobs;
  for (const Program& program : kPrograms) {
    std::uniform_real_distribution<double> log_size{std::log(program.smallest), std::log(program.largest)};
    for (int count = 0; count < program.submissions; ++count)
      jobs.push_back({&program, static_cast<int>(std::exp(log_size(random)))});
  }
  std::ranges::shuffle(jobs, random);
  return jobs;
}

void install_programs(const test::Cluster& cluster) {
  const test::TemporaryDirectory& top = cluster.directory();
  for (const Program& program : kPrograms) cluster.ask(fmt::format("mkdir {}", program.name), program.user);
  std::filesystem::copy_file(test::source_path("examples/film.lmp"), top / "film/film.lmp");
  std::filesystem::copy_file(test::source_path("examples/rod.lmp"), top / "rod/rod.lmp");
  top.write(
      "primes/primes.py",
      "import math, sys\n"
      "print(sum(all(n % d for d in range(2, math.isqrt(n) + 1)) for n in range(2, int(sys.argv[2]))))\n");
  top.write("walks/walk.pl",
            "srand $ENV{SLURM_ARRAY_TASK_ID}; $x += rand() - 0.5 for 1 .. $ARGV[1]; print $x;\n");
}

core::JobId submit(const test::Cluster& cluster, const Job& job) {
  const Program& program = *job.program;
  // Everybody asks for the same generous limit, as people do.
  std::string options = fmt::format("-D {0} -J {0} -n{1} -t 30", program.name, program.nodes);
  if (program.array_tasks > 0) options += fmt::format(" --array 1-{}", program.array_tasks);
  if (!job.excluded.empty()) options += " -x " + test::shell_word(job.excluded);
  return cluster.submit(options, fmt::format(fmt::runtime(program.command), job.size), program.user);
}

std::vector<Ran> await_jobs(const test::Cluster& cluster, const std::vector<core::JobId>& ids,
                            std::size_t tasks) {
  std::string command =
      "SLURM_TIME_FORMAT=%s sacct -aXnP --delimiter ' ' -o JobIDRaw,Submit,Start,End,State -j ";
  for (const core::JobId id : ids) command += test::text(id) + (id == ids.back() ? "" : ",");
  std::string listed;
  const auto have_ended = [&] {
    std::this_thread::sleep_for(std::chrono::seconds{1});
    listed = cluster.ask(command, "root");
    return static_cast<std::size_t>(std::ranges::count(listed, '\n')) + 1 == tasks &&
           listed.find("Unknown") == std::string::npos;
  };
  test::wait_until("the jobs have ended", have_ended, std::chrono::minutes{15});

  std::vector<Ran> jobs;
  std::istringstream lines{listed};
  for (std::string line; std::getline(lines, line);) {
    std::uint32_t id = 0;
    Ran ran{.completed = line.ends_with("COMPLETED")};
    std::istringstream{line} >> id >> ran.submitted >> ran.started >> ran.ended;
    ran.id = core::JobId{id};
    jobs.push_back(ran);
  }
  return jobs;
}

}  // namespace skelcast::workload
