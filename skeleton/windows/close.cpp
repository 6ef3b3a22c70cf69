#include "skeleton/windows/close.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "skeleton/execution/abstract_execution.hpp"

namespace skelcast::skeleton::windows {
namespace {

using execution::Place;

/// Lower is more natural to defer.
int reluctance_to_defer(const Operation& operation) {
  if (const auto* send = std::get_if<Send>(&operation)) return send->synchronous ? 3 : 0;
  if (std::holds_alternative<Collective>(operation)) return 1;
  return std::holds_alternative<Receive>(operation) ? 2 : 4;
}

/// The operations that must not hold their rank up. All equally stuck ones are taken together, so that ranks
/// which did the same thing still do.
std::vector<Place> find_operations_to_defer(const Window& window, const execution::Meetings& meetings) {
  execution::AbstractExecution execution(window, meetings);
  const auto reluctance = [&](Place place) { return reluctance_to_defer(operation_at(window, place)); };
  std::vector<Place> deferred;
  for (std::vector<Place> stuck = execution.run(); !stuck.empty(); stuck = execution.run()) {
    const int least = reluctance(std::ranges::min(stuck, {}, reluctance));
    for (const Place place : stuck) {
      if (reluctance(place) != least) continue;
      execution.excuse(place.rank);
      deferred.push_back(place);
    }
  }
  return deferred;
}

/// Gives the operation a request that no wait names.
void detach(Window& window, Place place) {
  Operation& operation = operation_at(window, place);
  if (auto* request = execution::request_of(operation)) {
    *request = std::numeric_limits<RequestSlot>::max() - place.index;
  } else if (auto& access = std::get<FileAccess>(operation); access.action == FileAction::sync) {
    operation = Wait{};
  } else {
    access.collective = false;
  }
}

void break_deadlocks(Window& window) {
  const execution::Meetings meetings(window);
  std::set<std::uint32_t> collectives;
  for (const Place place : find_operations_to_defer(window, meetings)) {
    const Operation& operation = operation_at(window, place);
    if (std::holds_alternative<Send>(operation) || std::holds_alternative<Receive>(operation)) {
      detach(window, place);
    } else {
      collectives.insert(meetings.meeting_at(place));
    }
  }
  // A collective blocks on all members or on none.
  for (const std::uint32_t meeting : collectives) {
    for (const Place member : meetings.members(meeting)) detach(window, member);
  }
}

void close_requests(std::vector<Operation>& operations) {
  std::map<RequestSlot, RequestSlot> slot_of;
  std::set<RequestSlot> free_slots;
  for (Operation& operation : operations) {
    if (auto* request = execution::request_of(operation); request != nullptr && request->has_value()) {
      const auto slot = free_slots.empty() ? static_cast<RequestSlot>(slot_of.size())
                                           : free_slots.extract(free_slots.begin()).value();
      slot_of.emplace(std::exchange(**request, slot), slot);
    } else if (auto* wait = std::get_if<Wait>(&operation)) {
      for (const RequestSlot number : std::exchange(wait->requests, {})) {
        const auto open = slot_of.extract(number);
        if (open) wait->requests.push_back(open.mapped());
      }
      std::ranges::sort(wait->requests);
      free_slots.insert(wait->requests.begin(), wait->requests.end());
    }
  }
  Wait last;
  for (const auto& [number, slot] : slot_of) last.requests.push_back(slot);
  std::ranges::sort(last.requests);
  operations.emplace_back(std::move(last));
  std::erase(operations, Operation(Wait{}));
  operations.shrink_to_fit();
}

}  // namespace

void close_window(Window& window) {
  break_deadlocks(window);
  for (std::vector<Operation>& operations : window.operations) close_requests(operations);
}

}  // namespace skelcast::skeleton::windows
