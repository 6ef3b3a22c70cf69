// Makes traces without MPI, by timing a program on a simple model of a machine. The same program on another
// model gives the true answer that its skeleton should predict.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "trace/trace.hpp"

namespace skelcast::synthetic {

using trace::Duration;
using trace::Rank;

/// A communication takes its transfer time from the moment that its last member arrives.
struct Machine {
  double cpu_slowdown = 1;
  Duration latency = std::chrono::microseconds(1);
  double link_bytes_a_second = 4e9;
  double disk_bytes_a_second = 1e9;

  [[nodiscard]] Duration transfer(std::uint64_t bytes) const;
  [[nodiscard]] Duration file_access(std::uint64_t bytes) const;
};

struct Message {
  Rank from = 0;
  Rank to = 0;
  std::uint64_t bytes = 0;
  std::int32_t tag = 0;
};

struct CollectiveCall {
  trace::Operation operation = trace::Operation::allreduce;
  std::uint64_t bytes = 8;
  std::vector<Rank> members{};  ///< Empty for the world.
  Rank root = trace::kNoRank;
  bool varying = false;  ///< Blocks then grow with the member's position.
  bool blocking = true;
};

/// Calls are made in one global order, so that whatever is written with them is a run that can happen.
class Launch {
 public:
  /// Events are kept only for ranks that `records` accepts, so that a wide launch can be made in parts.
  explicit Launch(Rank ranks, const Machine& machine = {}, const std::function<bool(Rank)>& records = {});

  [[nodiscard]] Rank ranks() const { return static_cast<Rank>(processes_.size()); }

  void compute(Rank rank, Duration work);
  void compute_everywhere(Duration work);

  /// A blocking send that waits for its blocking receive.
  void send(const Message& message);

  /// Blocking sends that MPI buffers, and only then their receives, last message first.
  void send_buffered(const std::vector<Message>& messages);

  /// Non-blocking receives, then sends, then `overlap` of work and one MPI_Waitall on every rank involved.
  void exchange(const std::vector<Message>& messages, Duration overlap = {});

  void collective(const CollectiveCall& call);

  void access_own_file(Rank rank, trace::Operation operation, std::uint64_t bytes);

  /// Collective MPI-IO by the world, with the ranks' blocks interleaved.
  void access_shared_file(trace::Operation operation, std::uint64_t bytes);

  [[nodiscard]] Duration elapsed() const;
  [[nodiscard]] trace::Trace finish() &&;

 private:
  struct Process {
    trace::RankTrace traced;
    bool recorded = true;
    Duration now{};
    Duration computed{};  ///< Since the last event.
    std::uint32_t requests = 0;
    std::uint64_t file_position = 0;
    std::map<std::tuple<trace::Operation, Rank, std::int32_t>, std::uint64_t> sequences;
  };

  Process& process(Rank rank) { return processes_[static_cast<std::size_t>(rank)]; }
  trace::Event half_of(const Message& message, trace::Operation operation);
  trace::CommunicatorId communicator_of(const std::vector<Rank>& members);
  trace::RequestId new_request(Rank rank);
  void record(Rank rank, trace::Event event, Duration end);

  Machine machine_;
  std::vector<Process> processes_;
  std::map<std::vector<Rank>, trace::CommunicatorId> communicators_;
  std::map<trace::CommunicatorId, std::uint64_t> collective_sequences_;
  std::uint64_t shared_file_position_ = 0;
};

}  // namespace skelcast::synthetic
