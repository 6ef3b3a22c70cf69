#include "tests/support/shell.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <stdexcept>

#include "core/files.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test {

Finished run(const std::string& command, core::Seconds time_limit) {
  constexpr std::size_t kMaxOutputBytes = std::size_t{1} << 30;
  const TemporaryDirectory capture;
  const std::string line =
      fmt::format(R"(PATH={}:"$PATH" timeout -k 5 {} bash -c {} </dev/null >{} 2>{})",
                  shell_word(built_path("bin").string()), time_limit.count(), shell_word(command),
                  shell_word((capture / "out").string()), shell_word((capture / "err").string()));
  const auto start = std::chrono::steady_clock::now();
  const int status = std::system(line.c_str());
  const core::Seconds wall = std::chrono::steady_clock::now() - start;
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = core::read_file(capture / "out", kMaxOutputBytes),
          .err = core::read_file(capture / "err", kMaxOutputBytes),
          .wall = wall};
}

std::string output_of(const std::string& command, core::Seconds time_limit) {
  Finished finished = run(command, time_limit);
  if (finished.status == 0) return std::move(finished.out);
  throw std::runtime_error(
      fmt::format("`{}` exited with {}:\n{}{}", command, finished.status, finished.out, finished.err));
}

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string{"'\\''"} : std::string(1, letter);
  return word + "'";
}

std::string mpirun(int ranks) {
  return fmt::format(
      "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 -np {}",
      ranks);
}

}  // namespace skelcast::test
