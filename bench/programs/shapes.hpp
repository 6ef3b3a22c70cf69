// Small MPI programs with the shapes that the packaged applications lack.
// Each runs for two to three seconds on two ranks at length 1, and for proportionally longer above that.
#pragma once

namespace skelcast::shapes {

struct Run {
  int rank = 0;
  int ranks = 1;
  double length = 1;

  /// How many of `usual` steps this run takes; at least one.
  [[nodiscard]] int steps(int usual) const;
  [[nodiscard]] int next() const { return (rank + 1) % ranks; }
  [[nodiscard]] int previous() const { return (rank + ranks - 1) % ranks; }
};

// Each returns a checksum, which keeps the compiler from dropping the work.

/// Monte Carlo with one reduction at the end, like NAS EP.
double independent(const Run& run);
/// A ring exchange between waits on the clock: its time hardly varies from run to run.
double clocked(const Run& run);
/// A long set-up, then a few huge all-to-alls, like NAS IS.
double bucket_sort(const Run& run);
/// A pipeline of tiny messages that sweeps forth and back, like NAS LU.
double wavefront(const Run& run);
/// A memory-bound stencil with halo exchanges and a residual, like NAS MG.
double solver(const Run& run);
/// Rank 0 hands uneven tasks to whoever asks first.
double workers(const Run& run);
/// The same with tasks and a master that sleep, so that any number of ranks fit on two cores. It takes 18 s
/// on three.
double sleepers(const Run& run);
/// Strided collective writes through a file view, like BT-IO.
double tiles(const Run& run);
/// Every rank writes and syncs a file of its own, like IOR.
double checkpoint(const Run& run);

/// Arithmetic that stays in the first-level cache; about a microsecond for each 100 `rounds`.
double churn(long rounds);

}  // namespace skelcast::shapes
