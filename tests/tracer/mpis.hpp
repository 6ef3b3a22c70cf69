// The MPIs that the tracer's tests run under: Debian's Open MPI and MPICH, and any that the environment
// names. SKELCAST_TEST_CONDA is a prefix with Open MPI 5, and SKELCAST_TEST_MPICH a list of prefixes, joined
// by colons, each with an MPI of MPICH's ABI.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trace/mpi_setup.hpp"

namespace skelcast::test {

struct Mpi {
  trace::MpiAbi abi = trace::MpiAbi::open_mpi;
  std::string prefix;  ///< Empty for Debian's.

  [[nodiscard]] std::string launcher(int ranks) const;

  /// The C program of programs/scenarios.h, as a shell word.
  [[nodiscard]] std::string scenarios() const;
  [[nodiscard]] std::string scenario(std::string_view name, int ranks = 2) const;

  /// A command that builds these files of programs/ as `output`. Intel MPI's runtime has no mpi.h, so for
  /// MPICH's ABI it is always Debian's.
  [[nodiscard]] std::string compile(std::string_view sources, const std::string& output) const;

  /// The path by which its programs load it.
  [[nodiscard]] std::string library() const;
};

inline const Mpi kMpich{.abi = trace::MpiAbi::mpich};

[[nodiscard]] std::vector<Mpi> every_mpi();

}  // namespace skelcast::test

/// Runs the rest of a test case once for each MPI, as `mpi`.
#define SKELCAST_FOR_EVERY_MPI(mpi)                                                           \
  const Mpi mpi = GENERATE(from_range(every_mpi())); /* NOLINT(bugprone-macro-parentheses) */ \
  INFO("under " << (mpi).launcher(2))
