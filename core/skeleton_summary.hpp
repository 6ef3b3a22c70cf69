// All that the daemon knows of a skeleton. The skeleton itself is its owner's data, and only unprivileged
// processes parse it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/digest.hpp"
#include "core/job/outcome.hpp"
#include "core/markers.hpp"
#include "core/time.hpp"

namespace skelcast::core {

struct SkeletonSummary {
  /// The run identity: executable, arguments, ranks, threads and inputs.
  Digest identity;
  /// The program's file name, without its folder.
  std::string program;
  std::uint32_t ranks = 0;
  std::uint32_t nodes = 0;
  std::uint32_t threads = 1;
  Seconds traced{0};
  TimeParts parts;
  /// What one pass over the windows took in the traced run.
  Seconds sampled{0};
  bool has_reference = false;
  /// The run was killed, or tracing gave up, before the end.
  bool partial = false;
  std::vector<std::string> warnings;
  /// `traced` and the start-up before it: all that a replay or a model predicts.
  Seconds launch{0};
  /// Of the program's name and arguments, and of the files that it read. By these a job that has never run
  /// finds a skeleton that was imported or shared.
  Digest command;
  std::vector<std::uint64_t> inputs;
  /// False for what was only watched: a job without MPI, or the part of one outside its launches.
  bool uses_mpi = true;
  /// Only a probe or a run can then show that a class has all the instructions that it needs.
  bool may_need_avx = false;
  /// Its MPI has MPICH's ABI, and so is launched in another way.
  bool uses_mpich = false;
  /// What a later run must count to be placed in its course. None when it has no course.
  Markers markers = 0;

  bool operator==(const SkeletonSummary&) const = default;
};

[[nodiscard]] inline Digest digest_of_command(std::string_view program, std::uint64_t arguments_hash) {
  return digest_of(program.substr(program.rfind('/') + 1)).with(arguments_hash);
}

}  // namespace skelcast::core
