// Synthetic programs of the shapes that matter to a skeleton, and what can happen to their traces.
#pragma once

#include <cstdint>
#include <vector>

#include "skeleton/program/pattern.hpp"
#include "tests/skeleton/synthetic/launch.hpp"

namespace skelcast::synthetic {

/// A message from every rank to each of its neighbours across a face.
[[nodiscard]] std::vector<Message> halo_of(const skeleton::Pattern& grid, std::uint64_t bytes);

struct Stencil {
  skeleton::Pattern grid;
  int steps = 100;
  Duration work = std::chrono::milliseconds(10);  ///< Each rank's varies by a few percent in every step.
  std::uint64_t halo_bytes = 32 << 10;
  int steps_a_reduction = 10;  ///< Zero for none.
};

void run_stencil(Launch& launch, const Stencil& stencil);

/// Small steps around a ring, with a large all-to-all every `steps_a_transpose` and a checkpoint every
/// `steps_a_checkpoint`. Those two move most of the bytes in little of the time.
void run_bursty(Launch& launch, int steps, int steps_a_transpose, int steps_a_checkpoint);

/// Rank 0 hands each task to the next worker, and collects its result.
void run_master_and_workers(Launch& launch, int tasks);

/// Nested loops over every kind of call, on random groups of ranks.
void run_random_program(Launch& launch, std::uint64_t seed, int calls);

/// What the tracer keeps of a run that is past its budget: the first `share` of each of `stretches` equal
/// parts, and examples of the heavy operations.
void keep_stretches(trace::Trace& launch, int stretches, double share);

/// Gives a rank a host of its own, whose clock is ahead by `offset` and gains `drift` seconds a second.
/// Its MPI_Init also returns `early`, which misleads a guess at the offset.
void skew_clock(trace::RankTrace& rank, Duration offset, double drift, Duration early);

}  // namespace skelcast::synthetic
