#include "tests/replayer/examples.hpp"

#include <numeric>

#include "skeleton/replay/load.hpp"
#include "skeleton/replay/reference.hpp"

namespace skelcast::test {
namespace {

using namespace std::chrono_literals;
using namespace skeleton;

std::uint64_t uneven_block(Rank member) { return 8 * (member + 1); }

Collective example_collective(CollectiveKind kind, Rank rank, Rank ranks) {
  Collective collective{.kind = kind, .bytes = kind == CollectiveKind::barrier ? 0U : 1001U};
  if (!has_blocks(kind)) return collective;
  for (Rank member = 0; member < ranks; ++member) collective.blocks.push_back(uneven_block(member));
  collective.bytes = uneven_block(rank);
  if (kind == CollectiveKind::alltoallv) {
    collective.received_blocks.assign(ranks, uneven_block(rank));
    collective.bytes = std::accumulate(collective.blocks.begin(), collective.blocks.end(), std::uint64_t{0});
  }
  return collective;
}

void add_messages(std::vector<Operation>& steps, Rank rank, Rank ranks) {
  const Rank next = (rank + 1) % ranks;
  const Rank previous = (rank + ranks - 1) % ranks;
  for (const bool synchronous : {false, true}) {
    steps.emplace_back(Receive{.peer = previous, .bytes = 100'000, .request = 0});
    steps.emplace_back(Send{.peer = next, .bytes = 100'000, .synchronous = synchronous, .request = 1});
    steps.emplace_back(Wait{{0, 1}});
    if (rank % 2 == 0)
      steps.emplace_back(Send{.peer = next, .tag = 7, .bytes = 3, .synchronous = synchronous});
    if (rank % 2 == 1) steps.emplace_back(Receive{.peer = previous, .tag = 7, .bytes = 3});
  }
}

void add_collectives(std::vector<Operation>& steps, Rank rank, Rank ranks) {
  for (int kind = 0; kind <= static_cast<int>(CollectiveKind::alltoallv); ++kind) {
    Collective collective = example_collective(static_cast<CollectiveKind>(kind), rank, ranks);
    steps.emplace_back(collective);
    collective.request = 0;
    steps.emplace_back(collective);
    steps.emplace_back(Wait{{0}});
  }
  if (rank < 2)
    steps.emplace_back(Collective{.kind = CollectiveKind::gather, .communicator = 1, .root = 1, .bytes = 64});
}

void add_file_accesses(std::vector<Operation>& steps, Rank rank, Rank ranks) {
  const std::uint64_t far_past_the_cap = std::uint64_t{1} << 45U;
  for (const FileAction action : {FileAction::write, FileAction::read}) {
    steps.emplace_back(FileAccess{.action = action, .file = 0, .offset = far_past_the_cap, .bytes = 5000});
    for (const bool collective : {false, true}) {
      steps.emplace_back(FileAccess{.action = action,
                                    .file = 1,
                                    .collective = collective,
                                    .offset = 512U * rank,
                                    .bytes = 2048,
                                    .block_bytes = 512,
                                    .stride_bytes = 512U * ranks});
    }
  }
  steps.emplace_back(FileAccess{.action = FileAction::sync, .file = 0, .bytes = 20'000});
  steps.emplace_back(FileAccess{.action = FileAction::sync, .file = 1, .collective = true, .bytes = 4096});
}

}  // namespace

Window exchange_window(std::chrono::nanoseconds cpu_time, std::uint64_t bytes, double weight,
                       std::uint32_t stratum) {
  Window window{.weight = weight, .stratum = stratum, .traced_duration = cpu_time};
  for (const Rank peer : {1, 0}) {
    auto& steps = window.operations.emplace_back(1, Compute{.cpu_time = cpu_time});
    if (bytes == 0) continue;
    steps.emplace_back(Receive{.peer = peer, .bytes = bytes, .request = 0});
    steps.emplace_back(Send{.peer = peer, .bytes = bytes});
    steps.emplace_back(Wait{{0}});
  }
  return window;
}

Skeleton skeleton_of(std::vector<Window> windows) {
  Skeleton skeleton{.ranks = static_cast<Rank>(windows.front().operations.size())};
  skeleton.layout = {.hosts = {"example"}, .host_of_rank = std::vector<std::uint32_t>(skeleton.ranks)};
  auto& world = skeleton.communicators.emplace_back().members;
  for (Rank rank = 0; rank < skeleton.ranks; ++rank) world.push_back(rank);
  for (Window& window : windows) {
    const auto stands_for =
        std::chrono::duration_cast<std::chrono::nanoseconds>(window.weight * window.traced_duration);
    if (window.stratum >= skeleton.strata.size()) skeleton.strata.resize(window.stratum + 1, {.slices = 0});
    skeleton.strata[window.stratum].slices += window.weight;
    skeleton.strata[window.stratum].traced_time += stands_for;
    window.traced_start = skeleton.traced_time;
    skeleton.traced_time += stands_for;
  }
  skeleton.windows = std::move(windows);
  skeleton.launch_time = skeleton.traced_time + 500ms;
  return skeleton;
}

Skeleton every_operation(Rank ranks) {
  Window window{.traced_duration = 10ms};
  for (Rank rank = 0; rank < ranks; ++rank) {
    auto& steps = window.operations.emplace_back();
    steps.emplace_back(Compute{.cpu_time = 2ms, .threads = 2, .working_set_bytes = 1 << 20U});
    add_messages(steps, rank, ranks);
    add_collectives(steps, rank, ranks);
    add_file_accesses(steps, rank, ranks);
  }
  Skeleton skeleton = skeleton_of({window});
  skeleton.communicators.push_back({{1, 0}});
  skeleton.files = {File{}, File{.communicator = 0}};
  return skeleton;
}

core::Seconds Machine::time_of(const Window& window, const Skeleton& skeleton) const {
  using skeleton::replay::Demand;
  const auto load = skeleton::replay::load_of(window, skeleton);
  return core::Seconds(load[Demand::cpu_seconds] / skeleton.ranks * cpu_slowdown +
                       load[Demand::bytes] * seconds_per_byte);
}

skeleton::replay::Calibration example_calibration() {
  return {.speeds = {{1 << 20U, {{3e8, 2e8, 4e8, 1e8}}}, {64 << 20U, {{3e8, 2e8, 1e8, 1e7}}}}};
}

skeleton::replay::Result replay_on(const Machine& machine, const Skeleton& skeleton) {
  skeleton::replay::Result result{.sample = skeleton::replay::sample_digest(skeleton),
                                  .calibration = example_calibration(),
                                  .startup = 500ms,
                                  .elapsed = 1s};
  result.calibration.cpu_share = 1 / std::max(1.0, machine.cpu_slowdown);
  result.calibration.has_quota = machine.cpu_slowdown > 1;
  for (std::uint32_t index = 0; index < skeleton.windows.size(); ++index) {
    result.times.push_back({index, machine.time_of(skeleton.windows[index], skeleton)});
  }
  return result;
}

}  // namespace skelcast::test
