#include "skeleton/windows/extract.hpp"

#include <algorithm>
#include <map>

#include "skeleton/execution/meetings.hpp"
#include "skeleton/windows/close.hpp"
#include "skeleton/windows/compute_phases.hpp"
#include "skeleton/windows/translate.hpp"

namespace skelcast::skeleton::windows {
namespace {

using matching::Call;
using matching::CallRef;
using matching::Span;

/// One rank's operations, by the index of the call that each stands for.
using Posts = std::map<std::uint32_t, Operation>;

/// The window may hold only some of a channel's messages, and they may have overtaken each other by tag or
/// communicator. Each gets the lowest tag under which MPI's ordering pairs it as the trace did.
void assign_tags(const matching::Run& run, std::vector<Posts>& posts) {
  for (Rank sender = 0; sender < run.size(); ++sender) {
    // For each receiver and tag, the last receive with that tag. These fall as the tag rises.
    std::map<Rank, std::vector<std::uint32_t>> last_receives;
    for (auto& [index, operation] : posts[static_cast<std::size_t>(sender)]) {
      auto* send = std::get_if<Send>(&operation);
      if (send == nullptr) continue;
      const std::span<const CallRef> ends = run.members(run.meetings[run.call({sender, index}).meeting]);
      const CallRef receiver =
          run.call(ends.front()).operation == trace::Operation::receive ? ends.front() : ends.back();

      std::vector<std::uint32_t>& lasts = last_receives[receiver.rank];
      const auto tag = static_cast<std::size_t>(
          std::ranges::upper_bound(lasts, receiver.index, std::greater<>{}) - lasts.begin());
      lasts.resize(std::max(lasts.size(), tag + 1));
      lasts[tag] = receiver.index;
      send->tag = static_cast<std::int32_t>(tag);
      std::get<Receive>(posts[static_cast<std::size_t>(receiver.rank)].at(receiver.index)).tag = send->tag;
    }
  }
}

/// Writes one rank's part of a window. Until the window is closed, a request is its call's index.
class RankWriter {
 public:
  RankWriter(const matching::Process& process, Span span, double scale)
      : process_(&process), span_(span), scale_(scale), phases_(process) {}

  std::vector<Operation> write(Posts posts) && {
    const std::vector<Call>& calls = process_->calls;
    const auto gap_begin = [](const Call& call) { return call.start - call.gap.wall; };
    const auto first = static_cast<std::uint32_t>(
        std::ranges::upper_bound(calls, span_.begin, {}, &Call::start) - calls.begin());
    const auto last =
        static_cast<std::uint32_t>(std::ranges::lower_bound(calls, span_.end, {}, gap_begin) - calls.begin());

    // Calls from before the slice, whose partners came later, and the waits that they met back then.
    while (true) {
      const std::uint32_t next_post = posts.empty() ? first : posts.begin()->first;
      const std::uint32_t next = std::min(next_post, waits_.empty() ? first : waits_.begin()->first);
      if (next >= first) break;
      write_call(next, posts);
    }
    for (std::uint32_t index = first; index < last; ++index) {
      const Call& call = calls[index];
      const auto overlap = std::min(call.start, span_.end) - std::max(gap_begin(call), span_.begin);
      if (overlap.count() > 0) phases_.add(call, overlap * scale_);
      if (call.start < span_.end) write_call(index, posts);
    }
    phases_.flush_to(operations_);
    return std::move(operations_);
  }

 private:
  void write_call(std::uint32_t index, Posts& posts) {
    const Call& call = process_->calls[index];
    if (auto completed = waits_.extract(index)) {
      const bool joins_last =
          call.same_call && !operations_.empty() && std::holds_alternative<Wait>(operations_.back());
      if (!joins_last) append(Wait{});
      std::vector<RequestSlot>& requests = std::get<Wait>(operations_.back()).requests;
      requests.insert(requests.end(), completed.mapped().begin(), completed.mapped().end());
    }
    auto post = posts.extract(index);
    if (!post) return;
    if (auto* request = execution::request_of(post.mapped()); request != nullptr && !call.blocking) {
      *request = index;
      if (call.wait != matching::kNoIndex) waits_[call.wait].push_back(index);
    }
    append(std::move(post.mapped()));
  }

  void append(Operation operation) {
    phases_.flush_to(operations_);
    operations_.push_back(std::move(operation));
  }

  const matching::Process* process_;
  Span span_;
  double scale_;
  ComputePhases phases_;
  std::map<std::uint32_t, std::vector<RequestSlot>> waits_;  ///< The requests that later calls complete.
  std::vector<Operation> operations_;
};

}  // namespace

Window extract_window(const matching::Run& run, Span span, std::span<const std::uint32_t> meetings,
                      double scale, Catalogue& catalogue) {
  // In order of time, so that like windows number their files and communicators alike.
  std::vector<std::uint32_t> ordered(meetings.begin(), meetings.end());
  std::ranges::stable_sort(ordered, {}, [&](std::uint32_t meeting) { return run.meetings[meeting].posted; });

  std::vector<Posts> posts(run.ranks.size());
  for (const std::uint32_t meeting : ordered) {
    const std::span<const CallRef> members = run.members(run.meetings[meeting]);
    std::vector<Operation> operations = translate(run, run.meetings[meeting], scale, catalogue);
    for (std::size_t member = 0; member < operations.size(); ++member) {
      posts[static_cast<std::size_t>(members[member].rank)].emplace(members[member].index,
                                                                    std::move(operations[member]));
    }
  }
  assign_tags(run, posts);

  Window window{.traced_start = span.begin,
                .traced_duration = std::chrono::ceil<std::chrono::nanoseconds>(span.length() * scale)};
  for (std::size_t rank = 0; rank < posts.size(); ++rank) {
    window.operations.push_back(RankWriter(run.ranks[rank], span, scale).write(std::move(posts[rank])));
  }
  close_window(window);
  return window;
}

}  // namespace skelcast::skeleton::windows
