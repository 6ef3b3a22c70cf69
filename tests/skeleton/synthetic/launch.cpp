#include "tests/skeleton/synthetic/launch.hpp"

#include <algorithm>
#include <utility>

namespace skelcast::synthetic {
namespace {

using trace::Operation;

constexpr trace::Time kLaunchStart{std::chrono::days(20'000)};

Duration at_rate(std::uint64_t bytes, double bytes_a_second) {
  return std::chrono::round<Duration>(
      std::chrono::duration<double>(static_cast<double>(bytes) / bytes_a_second));
}

void count(trace::Totals& totals, const trace::Event& event) {
  const Operation operation = event.operation;
  trace::Activity& activity = totals.activity;
  (trace::is_file_operation(operation) ? activity.file_io : activity.communication) +=
      event.end - event.start;
  if (operation == Operation::none || operation == Operation::wait) return;

  ++activity.operations;
  ++totals.calls[std::string(trace::name_of(operation))];
  if (operation == Operation::send) activity.sent_bytes += event.bytes;
  if (operation == Operation::file_read) activity.read_bytes += event.bytes;
  if (operation == Operation::file_write) activity.written_bytes += event.bytes;
  if (trace::is_collective(event) && !trace::is_file_operation(operation)) {
    activity.collective_bytes += event.bytes;
  }

  const std::uint8_t size_class = trace::size_class_of(event.bytes);
  auto total = std::ranges::find_if(totals.size_classes, [&](const auto& each) {
    return each.operation == operation && each.size_class == size_class;
  });
  if (total == totals.size_classes.end()) total = totals.size_classes.insert(total, {operation, size_class});
  ++total->count;
  total->bytes += event.bytes;
}

}  // namespace

Duration Machine::transfer(std::uint64_t bytes) const {
  return latency + at_rate(bytes, link_bytes_a_second);
}
Duration Machine::file_access(std::uint64_t bytes) const {
  return latency + at_rate(bytes, disk_bytes_a_second);
}

Launch::Launch(Rank ranks, const Machine& machine, const std::function<bool(Rank)>& records)
    : machine_(machine), processes_(static_cast<std::size_t>(ranks)) {
  constexpr Rank kRanksAHost = 32;
  for (Rank rank = 0; rank < ranks; ++rank) {
    process(rank).recorded = !records || records(rank);
    process(rank).traced.header = {
        .identity = {.program = "synthetic", .command = "./synthetic", .build_id = "5eed"},
        .rank = rank,
        .ranks = ranks,
        .host = "node" + std::to_string(rank / kRanksAHost),
        .process_start = kLaunchStart,
        .init_start = kLaunchStart,
        .init_end = kLaunchStart};
  }
}

void Launch::record(Rank rank, trace::Event event, Duration end) {
  Process& own = process(rank);
  event.compute.wall = event.compute.cpu = std::exchange(own.computed, {});
  event.start = kLaunchStart + own.now;
  own.now = std::max(own.now, end);
  event.end = kLaunchStart + own.now;
  if (!own.recorded) return;
  count(own.traced.totals, event);
  own.traced.events.push_back(std::move(event));
}

trace::RequestId Launch::new_request(Rank rank) { return trace::RequestId{++process(rank).requests}; }

void Launch::compute(Rank rank, Duration work) {
  const auto time = std::chrono::round<Duration>(work * machine_.cpu_slowdown);
  process(rank).now += time;
  process(rank).computed += time;
}

void Launch::compute_everywhere(Duration work) {
  for (Rank rank = 0; rank < ranks(); ++rank) compute(rank, work);
}

trace::Event Launch::half_of(const Message& message, Operation operation) {
  const bool sends = operation == Operation::send;
  const Rank peer = sends ? message.to : message.from;
  Process& own = process(sends ? message.from : message.to);
  return {.operation = operation,
          .communicator = trace::CommunicatorId::world,
          .peer = peer,
          .tag = message.tag,
          .sequence = own.recorded ? own.sequences[{operation, peer, message.tag}]++ : 0,
          .bytes = message.bytes};
}

void Launch::send(const Message& message) {
  const Duration end =
      std::max(process(message.from).now, process(message.to).now) + machine_.transfer(message.bytes);
  record(message.from, half_of(message, Operation::send), end);
  record(message.to, half_of(message, Operation::receive), end);
}

void Launch::send_buffered(const std::vector<Message>& messages) {
  std::vector<std::pair<Duration, trace::Event>> arrivals;
  for (const Message& message : messages) {
    arrivals.emplace_back(process(message.from).now + machine_.transfer(message.bytes),
                          half_of(message, Operation::receive));
    record(message.from, half_of(message, Operation::send), process(message.from).now + machine_.latency);
  }
  for (std::size_t index = messages.size(); index-- > 0;) {
    record(messages[index].to, arrivals[index].second, arrivals[index].first);
  }
}

void Launch::exchange(const std::vector<Message>& messages, Duration overlap) {
  std::vector<std::vector<trace::RequestId>> requests(processes_.size());
  std::vector<Duration> ends(processes_.size());
  for (const Operation operation : {Operation::receive, Operation::send}) {
    for (const Message& message : messages) {
      const Rank rank = operation == Operation::send ? message.from : message.to;
      trace::Event event = half_of(message, operation);
      event.request = requests[static_cast<std::size_t>(rank)].emplace_back(new_request(rank));
      record(rank, event, {});
      Duration& end = ends[static_cast<std::size_t>(rank)];
      end = std::max(end, std::max(process(message.from).now, process(message.to).now) +
                              machine_.transfer(message.bytes));
    }
  }
  for (Rank rank = 0; rank < ranks(); ++rank) {
    const auto& own = requests[static_cast<std::size_t>(rank)];
    if (!own.empty()) compute(rank, overlap);
    for (const trace::RequestId request : own) {
      record(rank, {.operation = Operation::wait, .same_call = request != own.front(), .request = request},
             ends[static_cast<std::size_t>(rank)]);
    }
  }
}

trace::CommunicatorId Launch::communicator_of(const std::vector<Rank>& members) {
  if (members.empty()) return trace::CommunicatorId::world;
  const auto [entry, is_new] =
      communicators_.try_emplace(members, trace::CommunicatorId{communicators_.size() + 2});
  if (is_new) {
    for (const Rank member : members) {
      process(member).traced.communicators.push_back({entry->second, members});
    }
  }
  return entry->second;
}

void Launch::collective(const CollectiveCall& call) {
  std::vector<Rank> members = call.members;
  const trace::CommunicatorId communicator = communicator_of(members);
  for (Rank rank = 0; call.members.empty() && rank < ranks(); ++rank) members.push_back(rank);

  Duration end{};
  for (const Rank member : members) end = std::max(end, process(member).now + machine_.transfer(call.bytes));
  const std::uint64_t sequence = collective_sequences_[communicator]++;
  const bool has_shares = call.operation == Operation::neighbour_exchange ||
                          (call.varying && call.operation == Operation::alltoall);
  for (std::size_t position = 0; position < members.size(); ++position) {
    const auto block_of = [&](std::size_t owner) { return call.bytes + (call.varying ? owner : 0); };
    trace::Event event{.operation = call.operation,
                       .varying = call.varying,
                       .communicator = communicator,
                       .peer = call.root,
                       .sequence = sequence,
                       .bytes = block_of(position)};
    for (std::size_t other = 0; has_shares && other < members.size(); ++other) {
      event.shares.push_back({members[other], block_of(position), block_of(other)});
    }
    if (has_shares) event.bytes *= members.size();
    if (!call.blocking) event.request = new_request(members[position]);
    record(members[position], event, call.blocking ? end : Duration{});
    if (!call.blocking) {
      record(members[position], {.operation = Operation::wait, .request = event.request}, end);
    }
  }
}

void Launch::access_own_file(Rank rank, Operation operation, std::uint64_t bytes) {
  Process& own = process(rank);
  const trace::FileAccess file{.id = trace::FileId(rank + 2), .offset = own.file_position};
  own.file_position += bytes;
  record(rank, {.operation = operation, .bytes = bytes, .file = file}, own.now + machine_.file_access(bytes));
}

void Launch::access_shared_file(Operation operation, std::uint64_t bytes) {
  const Duration end = elapsed() + machine_.file_access(bytes);
  const std::uint64_t sequence = collective_sequences_[trace::CommunicatorId::world]++;
  const std::uint64_t block = bytes / 4;
  for (Rank rank = 0; rank < ranks(); ++rank) {
    const trace::FileAccess file{.id = trace::FileId{1},
                                 .interface = trace::FileInterface::mpi_collective,
                                 .offset = shared_file_position_ + block * static_cast<std::uint64_t>(rank),
                                 .block_bytes = block,
                                 .stride_bytes = block * processes_.size()};
    record(rank,
           {.operation = operation,
            .communicator = trace::CommunicatorId::world,
            .sequence = sequence,
            .bytes = bytes,
            .file = file},
           end);
  }
  shared_file_position_ += bytes * processes_.size();
}

Duration Launch::elapsed() const { return std::ranges::max_element(processes_, {}, &Process::now)->now; }

trace::Trace Launch::finish() && {
  trace::Trace launch;
  for (Rank rank = 0; rank < ranks(); ++rank) {
    record(rank, {}, {});
    trace::RankTrace& traced = launch.ranks.emplace_back(std::move(process(rank).traced));
    traced.header.end = kLaunchStart + process(rank).now;
    traced.kept = {{traced.header.init_end, traced.header.end}};
  }
  return launch;
}

}  // namespace skelcast::synthetic
