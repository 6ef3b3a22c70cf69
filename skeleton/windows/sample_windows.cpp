#include "skeleton/windows/sample_windows.hpp"

#include <algorithm>

#include "skeleton/limits.hpp"
#include "skeleton/sampling/draw.hpp"
#include "skeleton/sampling/sampled_trace.hpp"
#include "skeleton/windows/extract.hpp"
#include "skeleton/windows/share_timings.hpp"

namespace skelcast::skeleton::windows {
namespace {

using matching::Duration;
using sampling::Slice;

struct Plan {
  sampling::Allowance allowance;
  Duration slice_length{};
};

Plan plan_for(const matching::Run& run, const std::vector<matching::Span>& spans, Duration window_time) {
  using namespace std::chrono_literals;
  // These keep a skeleton under a mebibyte a rank, and within what readers accept.
  constexpr double most_entries_a_rank = 100'000;
  constexpr double most_entries = 0.6 * limits::operations;
  // Long enough that a window's edges matter little, and short enough to have many.
  constexpr Duration good_length = 15ms;
  constexpr std::int64_t fewest_windows = 16;
  constexpr std::int64_t most_windows = 64;
  // Measuring takes a step for each rank in each slice.
  constexpr std::int64_t most_rank_slices = 100'000'000;
  constexpr std::int64_t most_slices = 100'000;

  Duration kept(1);
  for (const matching::Span& span : spans) kept += span.length();
  const double entries = 2.5 * static_cast<double>(run.meeting_members.size()) + 1;

  Plan plan{.allowance = {.time = std::max<Duration>(window_time, 1us),
                          .entries = std::min(most_entries_a_rank * run.size(), most_entries)}};
  const auto affordable = std::chrono::ceil<Duration>(kept * std::min(1.0, plan.allowance.entries / entries));
  const Duration sampled = std::min(plan.allowance.time, affordable);
  const Duration wanted =
      std::max(Duration(1), sampled / std::clamp(sampled / good_length, fewest_windows, most_windows));
  plan.slice_length = std::max(wanted, kept / std::min(most_slices, most_rank_slices / run.size()));
  plan.allowance.scale = 1.0 * wanted / plan.slice_length;
  return plan;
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
    if (const auto pick = sampling::slice_at(picked, run.meetings[meeting].posted))
      meetings[*pick].push_back(meeting);
  }
  return meetings;
}

std::vector<double> busyness_of(const matching::Run& run) {
  std::vector<double> busyness;
  for (const matching::Process& process : run.ranks) {
    double& time = busyness.emplace_back();
    for (const matching::Call& call : process.calls)
      time += static_cast<double>(call.gap.wall.count()) * call.gap.cpu_share;
  }
  return busyness;
}

}  // namespace

bool is_complete(const matching::Run& run) {
  return sampling::shared_spans(run) == std::vector<matching::Span>{{Duration(0), sampling::length_of(run)}};
}

double sample_windows(matching::Run& run, Duration window_time, std::uint64_t seed, Skeleton& skeleton) {
  const std::vector<matching::Span> spans = sampling::shared_spans(run);
  const Plan plan = plan_for(run, spans, window_time);
  std::vector<Slice> slices = sampling::cut_into_slices(run, spans, plan.slice_length);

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
    window.weight = std::min(pick.weight / pick.scale, limits::weight);
    window.stratum = pick.stratum;
  }
  share_timings(skeleton.windows, busyness_of(run));
  skeleton.strata = sample.strata;

  constexpr double most_cpu_seconds = 1e9;
  const std::chrono::duration<double> cpu(
      std::min(sampling::whole_demand(slices)[sampling::Resource::cpu_seconds], most_cpu_seconds));
  skeleton.totals.cpu_time = std::chrono::round<Duration>(cpu);
  return std::max(trace_imbalance, sample.imbalance);
}

}  // namespace skelcast::skeleton::windows
