// What it costs to be watched by a real courier, with this process in the place of slurmstepd.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "bench/tracer/launch.hpp"
#include "bench/tracer/tables.hpp"
#include "core/files.hpp"

namespace skelcast::tracer_bench {
namespace {

struct Cost {
  double seconds = 0;
  double own_cpu_seconds = 0;
  /// The most of each field of /proc/PID/status that is in KiB.
  std::map<std::string, double> mebibytes;
};

Cost run_watched(const std::string& command, const test::TemporaryDirectory& directory) {
  std::array<int, 2> lifeline{};
  if (::pipe2(lifeline.data(), O_CLOEXEC) != 0) core::throw_errno("cannot make a pipe");
  const std::string courier = fmt::format(
      "cd {0} && rm -rf spool && mkdir -p node/traces && SKELCAST_WATCHED='{1} 1' SKELCAST_DIRECTORY={0} "
      "SKELCAST_DESTINATION=spool exec {2} $(id -u) $(id -g) node/traces >/dev/null",
      test::shell_word(directory.path().string()), ::getpid(),
      test::shell_word(test::built_path("bin/skelcast-courier").string()));
  const pid_t child = ::fork();
  if (child == 0) {
    ::dup2(lifeline[0], STDIN_FILENO);
    ::execlp("sh", "sh", "-c", courier.c_str(), nullptr);
    ::_exit(1);
  }
  ::close(lifeline[0]);
  ::usleep(200'000);
  Cost cost{test::run(command).wall.count()};
  ::close(lifeline[1]);
  // It needs the most as it describes the code, just before it ends.
  rusage usage{};
  while (::wait4(child, nullptr, WNOHANG, &usage) == 0) {
    std::ifstream status{fmt::format("/proc/{}/status", child)};
    for (std::string line; std::getline(status, line);) {
      double& most = cost.mebibytes[line.substr(0, line.find(':'))];
      if (line.ends_with("kB")) most = std::max(most, std::stod(line.substr(line.find(':') + 1)) / 1024);
    }
  }
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    cost.own_cpu_seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  test::output_of("ls " + test::shell_word((directory / "spool").string()) + "/watch.*");
  return cost;
}

}  // namespace

void print_watcher_costs() {
  constexpr int kRounds = 7;
  const test::TemporaryDirectory directory;
  directory.write("chain.c",
                  "volatile unsigned long end; int main(void) { unsigned long x = 1; "
                  "for (long i = 0; i < 3000000000; ++i) x = x * x + i; end = x; }");
  directory.write(
      "pattern.cpp",
      "#include <regex>\nbool matches(char* a, char* b) { return std::regex_match(a, std::regex(b)); }");
  const std::string there = "cd " + test::shell_word(directory.path().string()) + " && ";
  test::output_of(there + "cc -O2 chain.c -o chain");
  fmt::print(
      "| Program | Alone, s | Range, s | Watched, median of pairs | Watcher's CPU, of one core | Its own "
      "memory, MiB | With "
      "shared libraries |\n| --- | --: | --: | --: | --: | --: | --: |\n");
  for (const auto& [name, program] : {std::pair{"A chain of multiplications", "./chain"},
                                      {"A compiler",
                                       "$(g++ -print-prog-name=cc1plus) -quiet -O2 -imultiarch "
                                       "$(g++ -print-multiarch) -D_GNU_SOURCE pattern.cpp -o /dev/null"}}) {
    std::vector<double> alone;
    std::vector<double> slowdowns;
    Cost cost;
    for (int round = 0; round < kRounds; ++round) {
      const test::Finished plain = test::run(there + program);
      if (plain.status != 0) throw std::runtime_error(plain.err);
      alone.push_back(plain.wall.count());
      cost = run_watched(there + program, directory);
      slowdowns.push_back(cost.seconds / alone.back() - 1);
    }
    const auto [least, most] = std::ranges::minmax(alone);
    fmt::print("| {} | {:.2f} | {:.2f}-{:.2f} | {:+.1f}% | {:.1f}% | {:.1f} | {:.1f} |\n", name,
               median(alone), least, most, 100 * median(slowdowns), 100 * cost.own_cpu_seconds / cost.seconds,
               cost.mebibytes["RssAnon"], cost.mebibytes["VmHWM"]);
  }
}

}  // namespace skelcast::tracer_bench
