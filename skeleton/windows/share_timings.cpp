#include "skeleton/windows/share_timings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

#include "skeleton/execution/abstract_execution.hpp"

namespace skelcast::skeleton::windows {
namespace {

using Operations = std::vector<Operation>;

constexpr std::size_t kBandsInAll = 16;

/// Ranks that differ only by noise take the bands in turn. Which of them was busier is random, and would be
/// the largest thing in a wide skeleton.
std::vector<std::size_t> by_busyness(const std::vector<double>& busyness) {
  std::vector<double> sorted = busyness;
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const double step = std::max(sorted.back() / 20, 1e-9);

  std::vector<std::size_t> order(busyness.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t rank) {
    return std::pair{std::round((busyness[rank] - median) / step), rank % kBandsInAll};
  });
  return order;
}

/// The kinds of a rank's operations, computation aside.
std::vector<std::size_t> steps_of(const Operations& operations) {
  std::vector<std::size_t> steps;
  for (const Operation& operation : operations) {
    if (!std::holds_alternative<Compute>(operation)) steps.push_back(operation.index());
  }
  return steps;
}

std::chrono::nanoseconds compute_time_of(const Operations& operations) {
  std::chrono::nanoseconds time{};
  for (const Operation& operation : operations) time += execution::time_computing(operation);
  return time;
}

void borrow_phases(Operations& borrower, const Operations& lender) {
  const auto is_step = [](const Operation& operation) { return !std::holds_alternative<Compute>(operation); };
  Operations result = lender;
  auto own = borrower.begin();
  for (Operation& operation : result) {
    if (!is_step(operation)) continue;
    own = std::find_if(own, borrower.end(), is_step);
    operation = std::move(*own++);
  }
  borrower = std::move(result);
}

/// `ranks` take the same steps, and are in order of busyness.
void share_among(Window& window, std::span<const std::size_t> ranks, std::size_t bands) {
  const std::chrono::nanoseconds tolerance = window.traced_duration / 10;
  const auto time_of = [&](std::size_t rank) { return compute_time_of(window.operations[rank]); };
  std::vector<std::pair<std::chrono::nanoseconds, std::size_t>> lenders;
  for (std::size_t band = 0; band < bands; ++band) {
    const auto members = ranks.subspan(band * ranks.size() / bands,
                                       (band + 1) * ranks.size() / bands - band * ranks.size() / bands);
    std::chrono::nanoseconds mean{};
    for (const std::size_t rank : members) mean += time_of(rank) / std::ssize(members);
    const std::size_t typical = std::ranges::min(
        members, {}, [&](std::size_t rank) { return std::chrono::abs(time_of(rank) - mean); });
    lenders.emplace(lenders.begin(), time_of(typical), typical);

    for (const std::size_t rank : members) {
      const std::chrono::nanoseconds time = time_of(rank);
      const auto lender = std::ranges::find_if(
          lenders, [&](const auto& other) { return std::chrono::abs(other.first - time) <= tolerance; });
      if (lender == lenders.end()) {
        lenders.emplace_back(time, rank);
      } else if (lender->second != rank) {
        borrow_phases(window.operations[rank], window.operations[lender->second]);
      }
    }
  }
}

std::chrono::duration<double> critical_path_of(const Window& window) {
  const execution::Meetings meetings(window);
  execution::AbstractExecution execution(window, meetings);
  std::ignore = execution.run();
  return execution.critical_path();
}

/// Borrowed phases fit their neighbours less well than a rank's own did, which adds waiting.
void restore_critical_path(Window& window, std::chrono::duration<double> original) {
  const std::chrono::duration<double> path = critical_path_of(window);
  if (path.count() == 0) return;
  for (Operations& operations : window.operations) {
    for (Operation& operation : operations) {
      auto* compute = std::get_if<Compute>(&operation);
      if (compute == nullptr) continue;
      compute->cpu_time = std::chrono::round<std::chrono::nanoseconds>(compute->cpu_time * (original / path));
      compute->off_cpu_time =
          std::chrono::round<std::chrono::nanoseconds>(compute->off_cpu_time * (original / path));
    }
  }
}

}  // namespace

void share_timings(std::vector<Window>& windows, const std::vector<double>& busyness) {
  if (std::ssize(busyness) <= kWidestWithOwnTimings) return;

  // The same order in every window, so that who borrows from whom is stored about once.
  const std::vector<std::size_t> order = by_busyness(busyness);
  for (Window& window : windows) {
    const std::chrono::duration<double> original = critical_path_of(window);
    std::map<std::vector<std::size_t>, std::vector<std::size_t>> alike;
    for (const std::size_t rank : order) alike[steps_of(window.operations[rank])].push_back(rank);
    for (const auto& [steps, ranks] : alike) {
      share_among(window, ranks, std::max<std::size_t>(1, kBandsInAll * ranks.size() / order.size()));
    }
    restore_critical_path(window, original);
  }
}

}  // namespace skelcast::skeleton::windows
