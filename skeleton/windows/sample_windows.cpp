#include "skeleton/windows/sample_windows.hpp"

#include <algorithm>

#include "skeleton/limits.hpp"
#include "skeleton/sampling/draw.hpp"
#include "skeleton/sampling/sampled_trace.hpp"
#include "skeleton/sampling/strata.hpp"
#include "skeleton/windows/extract.hpp"
#include "skeleton/windows/share_timings.hpp"

namespace skelcast::skeleton::windows {
namespace {

using matching::Duration;
using sampling::Slice;

struct Plan {
  sampling::Allowance allowance;
  Duration slice_length{};
  Duration steady_slice_length{};  ///< For a run whose slices are all alike.
};

Plan plan_for(const matching::Run& run, const std::vector<matching::Span>& spans, Duration window_time) {
  using namespace std::chrono_literals;
  // These keep a skeleton under a mebibyte a rank, and within what readers accept.
  constexpr double kMostEntriesARank = 100'000;
  constexpr double kMostEntries = 0.6 * limits::kOperations;
  // Long enough that a window's edges matter little, and short enough to have many.
  constexpr Duration kGoodLength = 15ms;
  constexpr std::int64_t kFewestWindows = 16;
  constexpr std::int64_t kMostWindows = 64;
  // Measuring takes a step for each rank in each slice.
  constexpr std::int64_t kMostRankSlices = 100'000'000;
  constexpr std::int64_t kMostSlices = 100'000;

  Duration kept(1);
  for (const matching::Span& span : spans) kept += span.length();
  const double entries = 2.5 * static_cast<double>(run.meeting_members.size()) + 1;

  Plan plan{.allowance = {.time = std::max<Duration>(window_time, 1us),
                          .entries = std::min(kMostEntriesARank * run.size(), kMostEntries)}};
  const auto affordable = std::chrono::ceil<Duration>(kept * std::min(1.0, plan.allowance.entries / entries));
  const Duration sampled = std::min(plan.allowance.time, affordable);
  // A run that can be kept whole needs few cuts, each of which costs a barrier.
  const bool keeps_all = sampled >= kept;
  const std::int64_t windows =
      std::clamp(sampled / kGoodLength, keeps_all ? 1 : kFewestWindows, kMostWindows);
  const Duration wanted = std::max(Duration(1), sampled / windows);
  plan.slice_length = std::max(wanted, kept / std::min(kMostSlices, kMostRankSlices / run.size()));
  constexpr std::int64_t kFewestSteadyWindows = 6;
  plan.steady_slice_length = std::min(4 * wanted, sampled / kFewestSteadyWindows);
  plan.allowance.scale = 1.0 * wanted / plan.slice_length;
  return plan;
}

/// A replay makes all ranks meet at the edges of a window, which they may never have done in the run, so
/// longer windows are truer. They are used when a few of them are enough to stand for the run.
Duration choose_slice_length(const matching::Run& run, const std::vector<matching::Span>& spans,
                             const Plan& plan) {
  constexpr double kSteadySpread = 0.08;
  if (plan.steady_slice_length <= plan.slice_length || plan.allowance.scale < 1) return plan.slice_length;
  std::vector<Slice> slices = sampling::cut_into_slices(run, spans, plan.steady_slice_length);
  sampling::measure_slices(run, slices);

  const sampling::Demand importance = sampling::importance_of(sampling::whole_demand(slices), run.size());
  const double spread = sampling::stratify(slices, importance, 1).front().spread;
  return spread <= kSteadySpread ? plan.steady_slice_length : plan.slice_length;
}

/// For each pick, the meetings that belong to its slice.
std::vector<std::vector<std::uint32_t>> meetings_of(const matching::Run& run,
                                                    const std::vector<Slice>& slices,
                                                    const std::vector<sampling::Pick>& picks) {
  std::vector<Slice> picked;
  picked.reserve(picks.size());
  for (const sampling::Pick& pick : picks) picked.push_back(slices[pick.slice]);
  std::vector<std::vector<std::uint32_t>> meetings(picks.size());
  for (std::uint32_t meeting = 0; meeting < run.meetings.size(); ++meeting) {
    if (const auto pick = sampling::slice_at(picked, run.meetings[meeting].posted)) {
      meetings[*pick].push_back(meeting);
    }
  }
  return meetings;
}

std::vector<double> busyness_of(const matching::Run& run) {
  std::vector<double> busyness;
  for (const matching::Process& process : run.ranks) {
    double& time = busyness.emplace_back();
    for (const matching::Call& call : process.calls) {
      time += static_cast<double>(call.gap.wall.count()) * call.gap.cpu_share;
    }
  }
  return busyness;
}

}  // namespace

bool is_complete(const matching::Run& run) {
  return sampling::shared_spans(run) == std::vector{sampling::whole_span(run)};
}

double sample_windows(matching::Run& run, Duration window_time, std::uint64_t seed, Skeleton& skeleton) {
  const std::vector<matching::Span> spans = sampling::shared_spans(run);
  const Plan plan = plan_for(run, spans, window_time);
  std::vector<Slice> slices = sampling::cut_into_slices(run, spans, choose_slice_length(run, spans, plan));

  // With no moment known on every rank there is nothing to sample, and the one window is empty.
  const bool unknown = slices.empty();
  if (unknown) slices.push_back({.span = {Duration(0), Duration(1)}});
  const bool complete = is_complete(run);
  if (!complete) sampling::stage_missed_operations(run, slices);
  sampling::measure_slices(run, slices);
  const double trace_imbalance = unknown ? 1 : complete ? 0 : sampling::expand_to_totals(run, slices);

  const sampling::Sample sample = sampling::draw_sample(slices, run.size(), plan.allowance, seed);
  const std::vector<std::vector<std::uint32_t>> meetings = meetings_of(run, slices, sample.picks);
  Catalogue catalogue(run, skeleton);
  for (std::size_t index = 0; index < sample.picks.size(); ++index) {
    const sampling::Pick& pick = sample.picks[index];
    Window& window = skeleton.windows.emplace_back(
        extract_window(run, slices[pick.slice].span, meetings[index], pick.scale, catalogue));
    window.weight = std::min(pick.weight / pick.scale, limits::kWeight);
    window.stratum = pick.stratum;
  }
  share_timings(skeleton.windows, busyness_of(run));
  skeleton.strata = sample.strata;

  constexpr double kMostCpuSeconds = 1e9;
  const std::chrono::duration<double> cpu(
      std::min(sampling::whole_demand(slices)[sampling::Resource::cpu_seconds], kMostCpuSeconds));
  skeleton.totals.cpu_time = std::chrono::round<Duration>(cpu);
  return std::max(trace_imbalance, sample.imbalance);
}

}  // namespace skelcast::skeleton::windows
