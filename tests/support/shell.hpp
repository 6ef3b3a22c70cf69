// Runs programs as a user would, from a shell.
#pragma once

#include <string>
#include <string_view>

#include "core/time.hpp"

namespace skelcast::test {

struct Finished {
  /// 124 after the time limit, and 128 + N after signal N.
  int status = 0;
  std::string out;
  std::string err;
  core::Seconds wall{0};
};

/// Runs a bash command line with build/bin first on its PATH and nothing on its stdin.
Finished run(const std::string& command, core::Seconds time_limit = core::Seconds{240});

/// The same, but gives the stdout, and throws with the stderr if the command fails.
std::string output_of(const std::string& command, core::Seconds time_limit = core::Seconds{240});

/// The text as one word of a command line.
[[nodiscard]] std::string shell_word(std::string_view text);

/// An Open MPI launcher for tests: any user, more ranks than cores, and a machine that may be busy.
[[nodiscard]] std::string mpirun(int ranks);

}  // namespace skelcast::test
