// Checks go from the cheap and local to the global, and each relies on those before it.
#include "skeleton/execution/window_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "skeleton/execution/abstract_execution.hpp"
#include "skeleton/limits.hpp"

namespace skelcast::skeleton::execution {
namespace {

std::string fault_at(Place place, std::string_view fault) {
  return fmt::format("rank {}, operation {}: {}", place.rank, place.index, fault);
}

std::optional<std::string> check_compute(const Compute& compute) {
  for (const std::chrono::nanoseconds time : {compute.cpu_time, compute.off_cpu_time}) {
    if (time.count() < 0 || time > limits::kComputePhase) return "a compute time is out of range";
  }
  if (compute.threads < 1 || compute.threads > limits::kThreads) return "the thread count is out of range";
  if (compute.failed_polls > limits::kFailedPolls) return "there are too many polls";
  if (compute.working_set_bytes > limits::kWorkingSetBytes) return "the working set is too large";
  return std::nullopt;
}

template <typename Message>
std::optional<std::string> check_message(const Message& message, Rank ranks) {
  if (message.peer < 0 || message.peer >= ranks) return fmt::format("there is no rank {}", message.peer);
  if (message.tag < 0 || message.tag > limits::kTag) return "the tag is out of range";
  if (message.bytes > limits::kTransferBytes) return "the message is too large";
  return std::nullopt;
}

bool fits_one_transfer(const std::vector<std::uint64_t>& blocks) {
  const auto fits = [](std::uint64_t bytes) { return bytes <= limits::kTransferBytes; };
  return std::ranges::all_of(blocks, fits) && fits(std::reduce(blocks.begin(), blocks.end()));
}

/// Follows which slots are open along one rank's operations.
std::optional<std::string> check_requests(const std::vector<Operation>& operations, Rank rank) {
  std::set<RequestSlot> open;
  for (std::uint32_t index = 0; index < operations.size(); ++index) {
    if (const auto* request = request_of(operations[index]); request != nullptr && request->has_value()) {
      if (**request >= limits::kOpenRequests) return fault_at({rank, index}, "too many requests are open");
      if (!open.insert(**request).second) return fault_at({rank, index}, "its request is still in use");
    } else if (const auto* wait = std::get_if<Wait>(&operations[index])) {
      for (const RequestSlot slot : wait->requests) {
        if (open.erase(slot) == 0) return fault_at({rank, index}, "it waits for a request that is not open");
      }
    }
  }
  if (!open.empty()) return fmt::format("rank {} leaves a request open", rank);
  return std::nullopt;
}

std::uint64_t bytes_of_message(const Operation& operation) {
  const auto* send = std::get_if<Send>(&operation);
  return send != nullptr ? send->bytes : std::get<Receive>(operation).bytes;
}

bool sizes_agree(const std::vector<const Collective*>& by_position) {
  const Collective& first = *by_position.front();
  for (std::size_t position = 0; position < by_position.size(); ++position) {
    const Collective& own = *by_position[position];
    if (!has_blocks(first.kind)) {
      if (own.bytes != first.bytes) return false;
    } else if (first.kind != CollectiveKind::alltoallv) {
      if (own.blocks != first.blocks || own.bytes != own.blocks[position]) return false;
    } else {
      for (std::size_t other = 0; other < by_position.size(); ++other) {
        if (own.blocks[other] != by_position[other]->received_blocks[position]) return false;
      }
    }
  }
  return true;
}

}  // namespace

WindowChecker::WindowChecker(const Skeleton& skeleton) : skeleton_(&skeleton) {
  for (const Communicator& communicator : skeleton.communicators) {
    auto& positions = positions_.emplace_back();
    for (const Rank member : communicator.members) positions.emplace_back(member, positions.size());
    std::ranges::sort(positions);
  }
}

std::optional<std::size_t> WindowChecker::position_in(std::uint32_t communicator, Rank rank) const {
  if (communicator >= positions_.size()) return std::nullopt;
  const auto& positions = positions_[communicator];
  const auto found = std::ranges::lower_bound(positions, std::pair(rank, 0U));
  if (found == positions.end() || found->first != rank) return std::nullopt;
  return found->second;
}

WindowChecker::Fault WindowChecker::check_collective(const Collective& collective, Rank rank) const {
  if (collective.kind > CollectiveKind::alltoallv) return "the collective is of an unknown kind";
  if (!position_in(collective.communicator, rank)) return "the rank is not in the collective's communicator";
  const std::size_t members = positions_[collective.communicator].size();
  if (collective.root >= members) return "the root is not in the communicator";
  if (collective.blocks.size() != (has_blocks(collective.kind) ? members : 0) ||
      collective.received_blocks.size() != (collective.kind == CollectiveKind::alltoallv ? members : 0)) {
    return "the collective's blocks do not fit its communicator";
  }
  if (collective.bytes > limits::kTransferBytes || !fits_one_transfer(collective.blocks) ||
      !fits_one_transfer(collective.received_blocks)) {
    return "the collective is too large";
  }
  return std::nullopt;
}

WindowChecker::Fault WindowChecker::check_file_access(const FileAccess& access, Rank rank) const {
  if (access.action > FileAction::sync) return "the file access is of an unknown kind";
  if (access.file >= skeleton_->files.size()) return fmt::format("there is no file {}", access.file);
  const std::optional<std::uint32_t> communicator = skeleton_->files[access.file].communicator;
  if (communicator && !position_in(*communicator, rank)) return "the rank does not share the file";
  if (!communicator && access.collective) return "a POSIX file has no collective access";
  if (communicator && access.action == FileAction::sync && !access.collective) {
    return "an MPI-IO sync must be collective";
  }
  if (access.bytes > limits::kTransferBytes || access.offset > limits::kFileOffset) {
    return "the file access is too large";
  }
  const bool contiguous = access.block_bytes == 0 && access.stride_bytes == 0;
  const bool strided = access.block_bytes > 0 && access.block_bytes <= access.stride_bytes &&
                       access.stride_bytes <= limits::kTransferBytes;
  if (!contiguous && !strided) return "the file view's blocks do not fit its stride";
  return std::nullopt;
}

WindowChecker::Fault WindowChecker::check(const Operation& operation, Rank rank) const {
  if (const auto* compute = std::get_if<Compute>(&operation)) return check_compute(*compute);
  if (const auto* send = std::get_if<Send>(&operation)) return check_message(*send, skeleton_->ranks);
  if (const auto* receive = std::get_if<Receive>(&operation)) {
    return check_message(*receive, skeleton_->ranks);
  }
  if (const auto* collective = std::get_if<Collective>(&operation)) {
    return check_collective(*collective, rank);
  }
  if (const auto* access = std::get_if<FileAccess>(&operation)) return check_file_access(*access, rank);
  return std::nullopt;
}

WindowChecker::Fault WindowChecker::check_agreement(const Window& window,
                                                    std::span<const Place> members) const {
  const auto& first = std::get<Collective>(operation_at(window, members.front()));
  const auto& positions = positions_[first.communicator];
  if (members.size() != positions.size()) return "a member is missing from the collective";

  std::vector<const Collective*> by_position(members.size());
  for (std::size_t index = 0; index < members.size(); ++index) {
    const auto& own = std::get<Collective>(operation_at(window, members[index]));
    if (own.kind != first.kind || own.root != first.root ||
        own.request.has_value() != first.request.has_value()) {
      return fmt::format("rank {} calls a different collective", members[index].rank);
    }
    by_position[positions[index].second] = &own;
  }
  if (!sizes_agree(by_position)) return "the members of the collective disagree on its sizes";
  return std::nullopt;
}

WindowChecker::Fault WindowChecker::check_meeting(const Window& window,
                                                  std::span<const Place> members) const {
  const Operation& first = operation_at(window, members.front());
  if (std::holds_alternative<Collective>(first)) return check_agreement(window, members);
  if (const auto* access = std::get_if<FileAccess>(&first)) {
    if (members.size() != positions_[skeleton_->files[access->file].communicator.value_or(0)].size()) {
      return "a member is missing from the collective file access";
    }
    const auto differs = [&](Place member) {
      return std::get<FileAccess>(operation_at(window, member)).action != access->action;
    };
    if (std::ranges::any_of(members, differs)) {
      return "the members of the collective file access do different things";
    }
    return std::nullopt;
  }
  if (members.size() != 2) {
    return std::holds_alternative<Send>(first) ? "nobody receives the message" : "nobody sends the message";
  }
  if (bytes_of_message(first) != bytes_of_message(operation_at(window, members.back()))) {
    return "the sender and the receiver disagree on the message's size";
  }
  return std::nullopt;
}

std::optional<std::string> WindowChecker::find_fault(const Window& window) const {
  for (Rank rank = 0; rank < skeleton_->ranks; ++rank) {
    const std::vector<Operation>& operations = window.operations[static_cast<std::size_t>(rank)];
    for (std::uint32_t index = 0; index < operations.size(); ++index) {
      if (const Fault fault = check(operations[index], rank)) return fault_at({rank, index}, *fault);
    }
    if (Fault fault = check_requests(operations, rank)) return fault;
  }

  const Meetings meetings(window);
  for (std::uint32_t meeting = 0; meeting < meetings.size(); ++meeting) {
    const std::span<const Place> members = meetings.members(meeting);
    if (const Fault fault = check_meeting(window, members)) return fault_at(members.front(), *fault);
  }

  const std::vector<Place> stuck = AbstractExecution(window, meetings).run();
  if (!stuck.empty()) return fault_at(stuck.front(), fmt::format("deadlock among {} ranks", stuck.size()));
  return std::nullopt;
}

}  // namespace skelcast::skeleton::execution
