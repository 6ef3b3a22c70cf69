#include "skeleton/execution/abstract_execution.hpp"

#include <algorithm>

namespace skelcast::skeleton::execution {

AbstractExecution::AbstractExecution(const Window& window, const Meetings& meetings)
    : window_(&window),
      meetings_(&meetings),
      processes_(window.operations.size()),
      last_posted_(meetings.size()) {
  absent_.reserve(meetings.size());
  for (std::uint32_t meeting = 0; meeting < meetings.size(); ++meeting) {
    absent_.push_back(meetings.members(meeting).size());
  }
  for (std::size_t rank = 0; rank < processes_.size(); ++rank) runnable_.push_back(static_cast<Rank>(rank));
  unfinished_.insert(runnable_.begin(), runnable_.end());
}

std::vector<Place> AbstractExecution::run() {
  while (!runnable_.empty()) {
    const Rank rank = runnable_.back();
    runnable_.pop_back();
    advance(rank);
  }
  std::vector<Place> stuck;
  stuck.reserve(unfinished_.size());
  for (const Rank rank : unfinished_) {
    stuck.push_back({rank, processes_[static_cast<std::size_t>(rank)].awaited.back()});
  }
  return stuck;
}

void AbstractExecution::excuse(Rank rank) {
  processes_[static_cast<std::size_t>(rank)].awaited.pop_back();
  runnable_.push_back(rank);
}

std::chrono::duration<double> AbstractExecution::critical_path() const {
  return std::ranges::max_element(processes_, {}, &Process::now)->now;
}

void AbstractExecution::advance(Rank rank) {
  Process& process = processes_[static_cast<std::size_t>(rank)];
  const std::size_t length = window_->operations[static_cast<std::size_t>(rank)].size();
  while (!process.awaited.empty() || process.next < length) {
    if (process.awaited.empty()) {
      post({rank, process.next++}, process);
      continue;
    }
    const std::uint32_t meeting = meetings_->meeting_at({rank, process.awaited.back()});
    if (absent_[meeting] > 0) return;
    process.now = std::max(process.now, last_posted_[meeting]);
    process.awaited.pop_back();
  }
  unfinished_.erase(rank);
}

void AbstractExecution::post(Place place, Process& process) {
  const Operation& operation = operation_at(*window_, place);
  if (const auto* wait = std::get_if<Wait>(&operation)) {
    for (const RequestSlot slot : wait->requests) process.awaited.push_back(process.requested.at(slot));
    return;
  }
  process.now += time_computing(operation);
  const std::uint32_t meeting = meetings_->meeting_at(place);
  if (meeting == Meetings::kNone) return;
  last_posted_[meeting] = std::max(last_posted_[meeting], process.now);

  if (const auto* request = request_of(operation); request != nullptr && request->has_value()) {
    process.requested[**request] = place.index;
  } else {
    process.awaited.push_back(place.index);
  }
  if (--absent_[meeting] > 0) return;
  for (const Place member : meetings_->members(meeting)) runnable_.push_back(member.rank);
}

}  // namespace skelcast::skeleton::execution
