// The shapes whose time depends on messages: few and huge, many and tiny, or matched at run time.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "bench/programs/shapes.hpp"

namespace skelcast::shapes {
namespace {

constexpr int kTaskTag = 1;
constexpr int kStopTag = 2;
constexpr int kTaskDoubles = 8'192;

std::vector<int> offsets_of(const std::vector<int>& counts) {
  std::vector<int> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  return offsets;
}

/// Sends each key to the rank that owns its range, and returns the keys that arrive.
std::vector<int> exchange_keys(const std::vector<int>& keys, int keys_per_rank, int ranks) {
  std::vector<int> outgoing_counts(static_cast<std::size_t>(ranks));
  for (const int key : keys) ++outgoing_counts[static_cast<std::size_t>(key / keys_per_rank)];
  const std::vector<int> outgoing_offsets = offsets_of(outgoing_counts);

  std::vector<int> outgoing(keys.size());
  std::vector<int> free_place = outgoing_offsets;
  for (const int key : keys) {
    int& place = free_place[static_cast<std::size_t>(key / keys_per_rank)];
    outgoing[static_cast<std::size_t>(place++)] = key;
  }

  std::vector<int> incoming_counts(outgoing_counts.size());
  MPI_Alltoall(outgoing_counts.data(), 1, MPI_INT, incoming_counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  const std::vector<int> incoming_offsets = offsets_of(incoming_counts);
  const int arriving = incoming_offsets.back() + incoming_counts.back();
  std::vector<int> incoming(static_cast<std::size_t>(arriving));
  MPI_Alltoallv(outgoing.data(), outgoing_counts.data(), outgoing_offsets.data(), MPI_INT, incoming.data(),
                incoming_counts.data(), incoming_offsets.data(), MPI_INT, MPI_COMM_WORLD);
  return incoming;
}

/// Passes one plane's edge from `from` to `to`; either may be MPI_PROC_NULL.
double relay_plane(int from, int to) {
  std::array<double, 40> edge{};
  MPI_Recv(edge.data(), edge.size(), MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  edge[0] += churn(4'000);
  MPI_Send(edge.data(), edge.size(), MPI_DOUBLE, to, 0, MPI_COMM_WORLD);
  return edge[0];
}

double hand_out_tasks(const Run& run) {
  std::mt19937 random(static_cast<unsigned>(run.ranks));
  std::uniform_real_distribution<double> rounds(20'000, 300'000);
  std::vector<double> message(kTaskDoubles);
  const int tasks = run.steps(1'400);
  double sum = 0;
  for (int sent = 0; sent < tasks + run.ranks - 1; ++sent) {
    MPI_Status status;
    MPI_Recv(message.data(), kTaskDoubles, MPI_DOUBLE, MPI_ANY_SOURCE, kTaskTag, MPI_COMM_WORLD, &status);
    sum += message[0];
    message[0] = rounds(random);
    const int tag = sent < tasks ? kTaskTag : kStopTag;
    MPI_Send(message.data(), kTaskDoubles / 8, MPI_DOUBLE, status.MPI_SOURCE, tag, MPI_COMM_WORLD);
  }
  return sum;
}

void work_on_tasks() {
  std::vector<double> message(kTaskDoubles);
  while (true) {
    MPI_Send(message.data(), kTaskDoubles, MPI_DOUBLE, 0, kTaskTag, MPI_COMM_WORLD);
    MPI_Status status;
    MPI_Recv(message.data(), kTaskDoubles, MPI_DOUBLE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_TAG == kStopTag) return;
    message[0] = churn(static_cast<long>(message[0]));
  }
}

}  // namespace

double bucket_sort(const Run& run) {
  constexpr int kKeysPerRank = 1 << 19;
  std::mt19937 random(static_cast<unsigned>(run.rank));
  std::binomial_distribution<int> region(7, 0.5);
  std::uniform_int_distribution<int> within(0, kKeysPerRank * run.ranks / 8 - 1);
  std::vector<int> keys(2'000'000);
  for (int& key : keys) key = region(random) * (within.max() + 1) + within(random);

  std::vector<int> histogram(kKeysPerRank);
  for (int step = 0; step < run.steps(24); ++step) {
    for (const int key : exchange_keys(keys, kKeysPerRank, run.ranks)) {
      ++histogram[static_cast<std::size_t>(key % kKeysPerRank)];
    }
  }
  return *std::ranges::max_element(histogram);
}

double wavefront(const Run& run) {
  constexpr int kPlanes = 64;
  const int before = run.rank == 0 ? MPI_PROC_NULL : run.previous();
  const int after = run.rank == run.ranks - 1 ? MPI_PROC_NULL : run.next();
  double sum = 0;
  for (int step = 0; step < run.steps(350); ++step) {
    for (int plane = 0; plane < kPlanes; ++plane) sum += relay_plane(before, after);
    for (int plane = 0; plane < kPlanes; ++plane) sum += relay_plane(after, before);
  }
  return sum;
}

double sleepers(const Run& run) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> lengths(8, 56);
  double length = 0;
  MPI_Status status;
  const int tasks = run.steps(1'000);
  for (int sent = 0; run.rank == 0 && sent < tasks + run.ranks - 1; ++sent) {
    MPI_Recv(&length, 1, MPI_DOUBLE, MPI_ANY_SOURCE, kTaskTag, MPI_COMM_WORLD, &status);
    std::this_thread::sleep_for(Milliseconds{4});
    length = lengths(random);
    MPI_Send(&length, 1, MPI_DOUBLE, status.MPI_SOURCE, sent < tasks ? kTaskTag : kStopTag, MPI_COMM_WORLD);
  }
  while (run.rank != 0) {
    MPI_Send(&length, 1, MPI_DOUBLE, 0, kTaskTag, MPI_COMM_WORLD);
    MPI_Recv(&length, 1, MPI_DOUBLE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_TAG == kStopTag) break;
    std::this_thread::sleep_for(Milliseconds{length});
  }
  return length;
}

double workers(const Run& run) {
  if (run.ranks == 1) return 0;
  if (run.rank == 0) return hand_out_tasks(run);
  work_on_tasks();
  return 0;
}

}  // namespace skelcast::shapes
