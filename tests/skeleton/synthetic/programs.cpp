#include "tests/skeleton/synthetic/programs.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace skelcast::synthetic {
namespace {

using namespace std::chrono_literals;
using trace::Operation;

class RandomProgram {
 public:
  RandomProgram(Launch& launch, int calls) : launch_(&launch), calls_left_(calls) {}

  /// The same seed gives the same block, which is how a loop repeats its body.
  void run_block(std::uint64_t seed, int depth) {
    std::mt19937_64 random(seed);
    for (std::uint64_t statements = 1 + random() % 4; statements > 0 && calls_left_ > 0; --statements) {
      if (depth < 3 && random() % 3 == 0) {
        const std::uint64_t body = random();
        for (std::uint64_t trips = 2 + random() % 5; trips > 0; --trips) run_block(body, depth + 1);
      } else {
        run_call(random);
        --calls_left_;
      }
    }
  }

  [[nodiscard]] bool finished() const { return calls_left_ <= 0; }

 private:
  Rank any_rank(std::mt19937_64& random) const {
    return static_cast<Rank>(random() % static_cast<std::uint64_t>(launch_->ranks()));
  }
  static std::uint64_t any_size(std::mt19937_64& random) { return (std::uint64_t{1} << random() % 22) - 1; }
  static Duration any_work(std::mt19937_64& random) { return Duration(std::int64_t{1} << random() % 23); }

  std::vector<Message> any_messages(std::mt19937_64& random) const {
    std::vector<Message> messages(1 + random() % 6);
    for (Message& message : messages) {
      message = {any_rank(random), any_rank(random), any_size(random),
                 static_cast<std::int32_t>(random() % 3)};
    }
    return messages;
  }

  CollectiveCall any_collective(std::mt19937_64& random) const {
    using enum Operation;
    constexpr std::array kRooted{broadcast, reduce, gather, scatter};
    constexpr std::array kRootless{barrier,
                                   allreduce,
                                   scan,
                                   reduce_scatter,
                                   allgather,
                                   alltoall,
                                   neighbour_exchange,
                                   create_communicator};
    CollectiveCall call{.bytes = any_size(random), .blocking = random() % 4 != 0};
    if (random() % 2 == 0) {
      call.members.resize(static_cast<std::size_t>(launch_->ranks()));
      std::iota(call.members.begin(), call.members.end(), 0);
      std::shuffle(call.members.begin(), call.members.end(), random);
      call.members.resize(1 + random() % std::min<std::size_t>(call.members.size(), 8));
    }
    const bool has_root = random() % 3 == 0;
    call.operation =
        has_root ? kRooted.at(random() % kRooted.size()) : kRootless.at(random() % kRootless.size());
    if (call.operation == neighbour_exchange && call.members.empty()) call.operation = barrier;
    if (has_root) call.root = call.members.empty() ? any_rank(random) : call.members.back();
    call.varying = call.operation >= reduce_scatter && call.operation <= alltoall && random() % 2 == 0;
    return call;
  }

  void run_call(std::mt19937_64& random) {
    const Rank rank = any_rank(random);
    launch_->compute(rank, any_work(random));
    const Operation file_operation =
        std::array{Operation::file_read, Operation::file_write, Operation::file_sync}.at(random() % 3);
    const std::uint64_t bytes = any_size(random);
    const std::uint64_t file_bytes = file_operation == Operation::file_sync ? 0 : bytes;
    switch (random() % 8) {
      case 0:
        return launch_->compute_everywhere(any_work(random));
      case 1:
        return launch_->send({rank, (rank + 1) % launch_->ranks(), bytes});
      case 2:
        return launch_->send_buffered(any_messages(random));
      case 3: {
        const Duration overlap = any_work(random);
        return launch_->exchange(any_messages(random), overlap);
      }
      case 4:
        return launch_->access_own_file(rank, file_operation, file_bytes);
      case 5:
        return launch_->access_shared_file(file_operation, file_bytes);
      default:
        return launch_->collective(any_collective(random));
    }
  }

  Launch* launch_;
  int calls_left_;
};

}  // namespace

std::vector<Message> halo_of(const skeleton::Pattern& grid, std::uint64_t bytes) {
  std::vector<Message> messages;
  const Rank ranks = grid.extents[0] * grid.extents[1] * grid.extents[2];
  for (std::size_t face = 0; face < 2 * grid.extents.size(); ++face) {
    skeleton::RelativePeer neighbour{.kind = skeleton::RelativePeer::Kind::offset};
    neighbour.offset.at(face / 2) = face % 2 == 0 ? 1 : -1;
    for (Rank rank = 0; rank < ranks; ++rank) {
      const auto peer = skeleton::resolve_peer(grid, rank, neighbour);
      if (peer && *peer != rank) messages.push_back({rank, *peer, bytes, static_cast<std::int32_t>(face)});
    }
  }
  return messages;
}

void run_stencil(Launch& launch, const Stencil& stencil) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(1, 0.03);
  const std::vector<Message> halo = halo_of(stencil.grid, stencil.halo_bytes);
  for (int step = 1; step <= stencil.steps; ++step) {
    for (Rank rank = 0; rank < launch.ranks(); ++rank) {
      launch.compute(rank, std::chrono::round<Duration>(stencil.work * noise(random)));
    }
    launch.exchange(halo);
    if (stencil.steps_a_reduction > 0 && step % stencil.steps_a_reduction == 0) launch.collective({});
  }
}

void run_bursty(Launch& launch, int steps, int steps_a_transpose, int steps_a_checkpoint) {
  const std::vector<Message> halo = halo_of({.extents = {launch.ranks(), 1, 1}}, 2000);
  for (int step = 1; step <= steps; ++step) {
    // The work grows as the run goes on, and falls unevenly.
    for (Rank rank = 0; rank < launch.ranks(); ++rank) {
      launch.compute(rank, 2ms + Duration(1ms) * step / steps + 100us * (rank % 3));
    }
    launch.exchange(halo);
    if (step % steps_a_transpose == steps_a_transpose / 2) {
      launch.collective({.operation = Operation::alltoall, .bytes = 6 << 20});
    }
    if (step % steps_a_checkpoint == steps_a_checkpoint / 2) {
      launch.access_shared_file(Operation::file_write, 4 << 20);
    }
  }
}

void run_master_and_workers(Launch& launch, int tasks) {
  const Rank workers = launch.ranks() - 1;
  for (int task = 0; task < tasks + workers; ++task) {
    const Rank worker = 1 + task % workers;
    if (task >= workers) launch.send({worker, 0, 4000});
    if (task >= tasks) continue;
    launch.send({0, worker, 100});
    launch.compute(worker, 3ms + 100us * (task % 7));
  }
}

void run_random_program(Launch& launch, std::uint64_t seed, int calls) {
  RandomProgram program(launch, calls);
  for (std::mt19937_64 random(seed); !program.finished();) program.run_block(random(), 0);
}

void keep_stretches(trace::Trace& launch, int stretches, double share) {
  const trace::Header first = launch.ranks.front().header;
  const Duration part = (first.end - first.init_end) / stretches;
  for (trace::RankTrace& rank : launch.ranks) {
    rank.kept.clear();
    for (int stretch = 0; stretch < stretches; ++stretch) {
      const trace::Time begin = first.init_end + stretch * part;
      rank.kept.push_back({begin, begin + std::chrono::round<Duration>(part * share)});
    }
    for (trace::Event example : rank.events) {
      example.compute = {};
      example.request = trace::RequestId::none;
      if (example.bytes >= trace::kHeavyBytes) rank.heavy_examples.push_back(example);
    }
    std::erase_if(rank.events, [&](const trace::Event& event) {
      return std::ranges::none_of(rank.kept, [&](const trace::TimeRange& range) {
        return event.end >= range.begin && event.start - event.compute.wall <= range.end;
      });
    });
  }
}

void skew_clock(trace::RankTrace& rank, Duration offset, double drift, Duration early) {
  trace::Header& header = rank.header;
  const trace::Time start = header.init_end;
  const auto skew = [&](trace::Time& time) {
    time += offset + std::chrono::round<Duration>((time - start) * drift);
  };
  header.host = "skewed" + std::to_string(header.rank);
  header.init_end -= early;
  header.process_start = header.init_start = header.init_end;
  rank.kept.front().begin = header.init_end;
  for (trace::Time* time : {&header.process_start, &header.init_start, &header.init_end, &header.end}) {
    skew(*time);
  }
  for (trace::TimeRange& range : rank.kept) {
    skew(range.begin);
    skew(range.end);
  }
  for (trace::Event& event : rank.events) {
    skew(event.start);
    skew(event.end);
  }
}

}  // namespace skelcast::synthetic
