// The threads of one rank, each with its own kernels. Free of MPI.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "replayer/kernels.hpp"
#include "replayer/mix/mix_program.hpp"

namespace skelcast::replayer {

/// What each thread does in one compute phase.
struct Work {
  std::array<std::uint64_t, core::kKernels.size()> units{};
  std::size_t working_set_bytes = 0;
  std::uint32_t threads = 1;
  /// In place of `units`: what the code mix does in this time at these rates.
  core::Seconds mix_time{0};
  std::span<const double> mix_rates{};
};

/// What one thread works with.
struct Tools {
  /// `program` may be null.
  Tools(std::size_t working_set_bytes, const MixProgram* program);

  Kernels kernels;
  std::optional<MixPlayer> mix;
};

class Team {
 public:
  /// The calling thread is the first of `threads`.
  Team(std::uint32_t threads, std::size_t working_set_bytes, const MixProgram* program = nullptr);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// Forks and joins, like a parallel region. `work.threads` must not exceed the team's.
  void run(const Work& work);

  [[nodiscard]] Tools& first() { return first_; }

 private:
  struct Member {
    std::atomic<const Work*> assigned{nullptr};  ///< Null again once it is done.
    std::jthread thread;
  };

  static void serve(Member& member, std::size_t working_set_bytes, const MixProgram* program);

  Tools first_;
  std::vector<std::unique_ptr<Member>> others_;
};

}  // namespace skelcast::replayer
