#include "tests/skeleton/synthetic/model_replay.hpp"

#include <algorithm>
#include <stdexcept>

#include "skeleton/execution/meetings.hpp"

namespace skelcast::synthetic {
namespace {

using skeleton::execution::Meetings;
using skeleton::execution::Place;

class ModelReplay {
 public:
  ModelReplay(const skeleton::Window& window, const Machine& machine)
      : window_(&window),
        machine_(machine),
        meetings_(window),
        states_(meetings_.size()),
        processes_(window.operations.size()) {}

  Duration run() {
    for (bool moved = true; moved;) {
      moved = false;
      for (Rank rank = 0; rank < std::ssize(processes_); ++rank) {
        while (step(rank)) moved = true;
      }
    }
    if (std::ranges::any_of(processes_, [](const Process& process) { return !process.awaited.empty(); })) {
      throw std::logic_error("the window deadlocked");
    }
    return std::ranges::max_element(processes_, {}, &Process::now)->now;
  }

 private:
  struct MeetingState {
    std::size_t arrived = 0;
    Duration end{};
  };

  struct Process {
    std::uint32_t next = 0;
    Duration now{};
    std::vector<std::uint32_t> awaited;
    std::map<skeleton::RequestSlot, std::uint32_t> requests;
  };

  [[nodiscard]] Duration time_of(const skeleton::Operation& operation) const {
    if (const auto* compute = std::get_if<skeleton::Compute>(&operation)) {
      return std::chrono::round<Duration>(compute->cpu_time * machine_.cpu_slowdown);
    }
    if (const auto* access = std::get_if<skeleton::FileAccess>(&operation)) {
      return machine_.file_access(access->bytes);
    }
    if (const auto* send = std::get_if<skeleton::Send>(&operation)) return machine_.transfer(send->bytes);
    if (const auto* receive = std::get_if<skeleton::Receive>(&operation)) {
      return machine_.transfer(receive->bytes);
    }
    if (const auto* collective = std::get_if<skeleton::Collective>(&operation)) {
      return machine_.transfer(collective->bytes);
    }
    return {};
  }

  bool step(Rank rank) {
    Process& process = processes_[static_cast<std::size_t>(rank)];
    for (; !process.awaited.empty(); process.awaited.pop_back()) {
      const std::uint32_t meeting = process.awaited.back();
      if (states_[meeting].arrived < meetings_.members(meeting).size()) return false;
      process.now = std::max(process.now, states_[meeting].end);
    }
    if (process.next == window_->operations[static_cast<std::size_t>(rank)].size()) return false;

    const Place place{rank, process.next++};
    const skeleton::Operation& operation = operation_at(*window_, place);
    const std::uint32_t meeting = meetings_.meeting_at(place);
    if (const auto* wait = std::get_if<skeleton::Wait>(&operation)) {
      for (const skeleton::RequestSlot slot : wait->requests) {
        process.awaited.push_back(process.requests.at(slot));
      }
    } else if (meeting == Meetings::kNone) {
      process.now += time_of(operation);
    } else {
      ++states_[meeting].arrived;
      states_[meeting].end = std::max(states_[meeting].end, process.now + time_of(operation));
      const auto* request = skeleton::execution::request_of(operation);
      if (request != nullptr && request->has_value()) {
        process.requests[**request] = meeting;
      } else {
        process.awaited.push_back(meeting);
      }
    }
    return true;
  }

  const skeleton::Window* window_;
  Machine machine_;
  Meetings meetings_;
  std::vector<MeetingState> states_;
  std::vector<Process> processes_;
};

}  // namespace

double prediction_error(const skeleton::Skeleton& skeleton, const std::function<void(Launch&)>& program,
                        const Machine& target) {
  std::chrono::duration<double> predicted = skeleton.traced_time;
  for (const skeleton::Window& window : skeleton.windows) {
    predicted += window.weight * (ModelReplay(window, target).run() - ModelReplay(window, {}).run());
  }
  Launch truth(skeleton.ranks, target, [](Rank) { return false; });
  program(truth);
  return predicted / truth.elapsed() - 1;
}

}  // namespace skelcast::synthetic
