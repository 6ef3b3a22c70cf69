// Dead reckoning by CPU time, corrected by markers. From one milestone of the run to the next, the position
// moves on by as much of the model as took that CPU time. Each marker that has moved then names the stretch
// of the model with that count, and the median of all those ends is the position that disagrees least with
// them. Where no marker has moved, the code that was sampled keeps the position within the right phase.
#include "estimator/progress.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "estimator/code_phases.hpp"

namespace skelcast::estimator {
namespace {

// Shares of the model's length, or of a marker's count.
constexpr double kEarliest = 0.05;
constexpr double kWeightOfExpectedCpu = 0.01;
constexpr double kWeightOfExpectedPace = 0.25;
constexpr double kCountTolerance = 0.005;
constexpr double kLeastGate = 0.03;
constexpr double kPastTheEnd = 0.15;

/// A stretch with less CPU time than this in a second mostly sleeps, and passes with the clock.
constexpr double kBusy = 0.1;
/// Runs differ from stretch to stretch by less than this factor, and no shorter stretch shows a pace.
constexpr double kChangeOfPace = 1.4;
constexpr double kShortestStretchSeconds = 6;
constexpr double kSurprisingPace = 1.6;

double seconds_of(std::chrono::nanoseconds time) { return core::Seconds{time}.count(); }

/// Positions are seconds since its start.
class Model {
 public:
  explicit Model(const trace::Course& course) : course_{trace::Milestone{}} {
    course_.insert(course_.end(), course.begin(), course.end());
  }

  [[nodiscard]] const trace::Course& course() const { return course_; }
  [[nodiscard]] double length() const { return time_at(course_.size() - 1); }
  [[nodiscard]] double total_of(core::Marker marker) const {
    return static_cast<double>(course_.back().count_of(marker));
  }

  [[nodiscard]] double cpu_until(double position) const {
    const std::size_t next = first_after(position);
    if (next == course_.size()) return cpu_at(next - 1);
    return cpu_at(next - 1) + density_before(next) * (position - time_at(next - 1));
  }

  /// Infinite for a count that it never reaches.
  [[nodiscard]] double reaching(core::Marker marker, double count) const {
    if (count <= 0) return 0;
    const auto count_at = [&](const trace::Milestone& each) {
      return static_cast<double>(each.count_of(marker));
    };
    const auto next = std::ranges::lower_bound(course_, count, {}, count_at);
    if (next == course_.end()) return HUGE_VAL;
    const trace::Milestone& last = *std::prev(next);
    return std::lerp(seconds_of(last.time), seconds_of(next->time),
                     (count - count_at(last)) / (count_at(*next) - count_at(last)));
  }

  [[nodiscard]] double moved_on(double position, double cpu_time, double wall_time) const {
    double share = 1;
    for (std::size_t next = first_after(position); next < course_.size(); ++next) {
      const double density = density_before(next);
      const double stride = density > kBusy ? cpu_time / density : wall_time;
      if (position + share * stride <= time_at(next)) return position + share * stride;
      share -= (time_at(next) - position) / stride;
      position = time_at(next);
    }
    return position + share * wall_time;
  }

 private:
  [[nodiscard]] double time_at(std::size_t index) const { return seconds_of(course_[index].time); }
  [[nodiscard]] double cpu_at(std::size_t index) const { return seconds_of(course_[index].cpu_time); }
  [[nodiscard]] double density_before(std::size_t index) const {
    return (cpu_at(index) - cpu_at(index - 1)) / (time_at(index) - time_at(index - 1));
  }
  [[nodiscard]] std::size_t first_after(double position) const {
    return std::ranges::upper_bound(course_, position, {},
                                    [](const trace::Milestone& each) { return seconds_of(each.time); }) -
           course_.begin();
  }

  trace::Course course_;
};

/// Where the run was at one of its milestones.
struct Fix {
  double time = 0;
  double cpu_time = 0;
  double position = 0;
};

/// A marker that is further than `gate` from the reckoning counts something that varies from run to run.
std::optional<double> by_markers(const Model& model, const trace::Milestone& last,
                                 const trace::Milestone& now, double reckoned, double gate) {
  std::vector<double> ends{reckoned};
  for (const auto& [marker, count] : now.counts) {
    const double total = model.total_of(marker);
    if (total == 0 || count == last.count_of(marker)) continue;
    const double earliest =
        model.reaching(marker, std::min((1 - kCountTolerance) * static_cast<double>(count), total));
    const double latest = model.reaching(marker, (1 + kCountTolerance) * static_cast<double>(count) + 1);
    if (earliest <= reckoned + gate && latest >= reckoned - gate) ends.insert(ends.end(), {earliest, latest});
  }
  if (ends.size() == 1) return std::nullopt;
  std::ranges::sort(ends);
  return ends[ends.size() / 2];
}

/// The reckoning went wrong all along since the first of these. Put down to the last alone, that would look
/// like a change of pace.
void correct(std::span<Fix> fixes, double position) {
  const double error = position - fixes.back().position;
  for (Fix& fix : fixes)
    fix.position += error * (fix.time - fixes.front().time) / (fixes.back().time - fixes.front().time);
}

std::vector<Fix> follow(const Model& model, const trace::Course& run, double expected_factor) {
  const double prior_cpu = kWeightOfExpectedCpu * model.cpu_until(model.length()) + 1e-3;
  std::vector<Fix> fixes{Fix{}};
  const trace::Milestone start;
  const trace::Milestone* last = &start;
  std::size_t last_marked = 0;
  bool was_held = false;
  for (const trace::Milestone& milestone : run) {
    const Fix before = fixes.back();
    Fix& fix = fixes.emplace_back(Fix{seconds_of(milestone.time), seconds_of(milestone.cpu_time)});
    const double factor =
        (before.cpu_time + prior_cpu * expected_factor) / (model.cpu_until(before.position) + prior_cpu);
    const double reckoned =
        model.moved_on(before.position, (fix.cpu_time - before.cpu_time) / factor, fix.time - before.time);
    const double gate = kLeastGate * model.length() + (reckoned - fixes[last_marked].position) / 2;
    const std::optional<double> marked = by_markers(model, *last, milestone, reckoned, gate);
    fix.position = reckoned;
    const std::optional<double> in_phase =
        marked ? std::nullopt
               : nearest_in_phase(model.course(), trace::counted_since(last->code, milestone.code), reckoned);
    const bool is_out_of_phase = in_phase && std::abs(*in_phase - reckoned) <= gate;
    if (marked || is_out_of_phase)
      correct(std::span{fixes}.subspan(last_marked), marked ? *marked : *in_phase);
    // A run that is still in a phase which should be over has an exact position only as it leaves that.
    const bool is_held = is_out_of_phase && *in_phase < reckoned;
    if (!is_held && (marked || is_out_of_phase || was_held)) last_marked = fixes.size() - 1;
    was_held = is_held;
    last = &milestone;
  }
  return fixes;
}

double pace_between(const Fix& from, const Fix& to) {
  return (to.position - from.position) / (to.time - from.time);
}

/// Cuts at the fix that lies furthest from an even pace, for as long as the paces on its two sides differ.
const Fix& last_change_of_pace(std::span<const Fix> fixes) {
  const Fix& first = fixes.front();
  const Fix& now = fixes.back();
  const double latest = now.time - std::max(kShortestStretchSeconds, now.time / 16);
  const auto strays_by = [&](const Fix& fix) {
    return fix.time > latest
               ? 0
               : std::abs(fix.position - first.position - pace_between(first, now) * (fix.time - first.time));
  };
  const auto cut = std::ranges::max_element(fixes, {}, strays_by);
  if (cut == fixes.begin()) return first;
  const double before = pace_between(first, *cut);
  const double after = pace_between(*cut, now);
  if (std::max(before, after) < kChangeOfPace * std::min(before, after)) return first;
  return last_change_of_pace({cut, fixes.end()});
}

/// A pace near what the run's CPU time should give is mostly the noise of a short stretch. One far from it is
/// news.
double weigh(double seen, double stretch, double expected, const Model& model) {
  const double surprise = std::log(seen / expected) / std::log(kSurprisingPace);
  const double prior = kWeightOfExpectedPace * model.length() * std::exp(-surprise * surprise);
  return (seen * stretch + prior) / (stretch + prior / expected);
}

}  // namespace

std::optional<Progress> locate(const trace::Course& model, const trace::Course& run, Slowdown expected) {
  if (model.empty() || run.empty()) return std::nullopt;
  const Model course{model};
  const std::vector<Fix> fixes = follow(course, run, expected.cpu_time);
  const Fix& now = fixes.back();
  if (now.position < kEarliest * course.length()) return std::nullopt;

  const Fix& since = last_change_of_pace(fixes);
  const double stretch = now.time - since.time;
  const double covered = now.position - since.position;
  const double model_cpu = course.cpu_until(now.position) - course.cpu_until(since.position);
  const bool is_busy = covered > 0 && model_cpu > kBusy * covered;
  const double cpu_share = is_busy ? (now.cpu_time - since.cpu_time) / stretch / (model_cpu / covered) : 1;
  // A run that stands still is waiting for something, which says nothing of its pace afterwards.
  const double seen = std::max(covered / stretch, now.position / now.time / 4);
  const double pace =
      weigh(seen, stretch, is_busy ? std::max(cpu_share / expected.cpu_time, 1e-6) : 1 / expected.wall_time,
            course);
  const double overrun = now.position - course.length();
  const bool fits = overrun <= kPastTheEnd * course.length() + 2;
  return Progress{.done = std::min(now.position / course.length(), 1.0),
                  .remaining = core::Seconds{fits ? std::max(-overrun, 0.0) / pace : overrun},
                  .pace = pace,
                  .cpu_share = cpu_share,
                  .fits = fits};
}

}  // namespace skelcast::estimator
