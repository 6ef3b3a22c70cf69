// Repeats overlap, and loops must nest. So repeats are taken longest first, and one that crosses a loop
// already taken is cut at that loop's edges and waits its turn again.
#include "skeleton/folding/fold.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/huge_pages.hpp"
#include "skeleton/folding/repeats.hpp"

namespace skelcast::skeleton::folding {
namespace {

/// Chooses loops: repeats of a whole number of periods, each outside the others or within a first trip.
class LoopChooser {
 public:
  LoopChooser(std::span<const Symbol> text, const std::vector<Repeat>& repeats)
      : text_(text),
        zones_(core::large_array<Zone>(text.size())),
        loops_(core::large_reserve<Repeat>(repeats.size())) {
    for (const Repeat& repeat : repeats) enqueue(repeat.begin, repeat.end, repeat.period);
  }

  /// Returns the loops by their beginning, outer before inner.
  std::vector<Repeat> choose() && {
    for (std::size_t size_class = queues_.size(); size_class-- > 0;) {
      std::vector<Repeat>& queue = queues_.at(size_class);
      while (!queue.empty()) {
        const Repeat repeat = queue.back();
        queue.pop_back();
        consider(repeat);
      }
    }
    // Outer loops were taken first. Merging also suits the long ordered stretches that each queue leaves.
    std::ranges::stable_sort(loops_, {}, &Repeat::begin);
    return std::move(loops_);
  }

 private:
  /// Where a position lies: zero outside all loops, 2k + 1 in the first trip of loop k, and 2k + 2 in its
  /// later trips. The innermost loop counts, which is also the one taken last.
  using Zone = std::uint32_t;

  static constexpr unsigned kClassBits = 3;
  static constexpr std::size_t kSizeClasses = 32U << kClassBits;

  /// Lengths within an eighth of each other share a queue, which spares a heap.
  static std::size_t size_class_of(Position length) {
    const auto width = static_cast<unsigned>(std::bit_width(length));
    const unsigned dropped = width > kClassBits ? width - kClassBits - 1 : 0;
    return (dropped << kClassBits) + (length >> dropped);
  }

  void enqueue(Position begin, Position end, Position period) {
    if (end >= begin + 2 * period) queues_.at(size_class_of(end - begin)).push_back({begin, end, period});
  }

  void consider(const Repeat& repeat) {
    // Every loop so far is over half as long as this repeat, so it cannot hide between these three places.
    const auto [earliest, latest] =
        std::minmax({zones_[repeat.begin], zones_[repeat.begin + (repeat.end - repeat.begin) / 2],
                     zones_[repeat.end - 1]});
    if (earliest == latest) {
      const bool folded_away = latest > 0 && latest % 2 == 0;
      if (!folded_away) take(repeat);
      return;
    }
    const Repeat loop = loops_[(latest - 1) / 2];
    enqueue(repeat.begin, std::min(repeat.end, loop.begin), repeat.period);
    enqueue(std::max(repeat.begin, loop.begin), std::min(repeat.end, loop.begin + loop.period),
            repeat.period);
    enqueue(std::max(repeat.begin, loop.end), repeat.end, repeat.period);
  }

  void take(Repeat loop) {
    loop.end -= (loop.end - loop.begin) % loop.period;
    const Position later_trips = loop.begin + loop.period;
    // A fingerprint may have lied; folding must not.
    if (!std::equal(text_.begin() + later_trips, text_.begin() + loop.end, text_.begin() + loop.begin)) {
      return;
    }
    const auto first_trip_zone = static_cast<Zone>(2 * loops_.size() + 1);
    std::fill(zones_.begin() + loop.begin, zones_.begin() + later_trips, first_trip_zone);
    std::fill(zones_.begin() + later_trips, zones_.begin() + loop.end, first_trip_zone + 1);
    loops_.push_back(loop);
  }

  std::span<const Symbol> text_;
  std::vector<Zone> zones_;
  std::array<std::vector<Repeat>, kSizeClasses> queues_;
  std::vector<Repeat> loops_;
};

// Each level of loops at least halves the text, so these two recurse at most 28 deep.

void write_lines(std::span<const Symbol> text, Position begin, Position end, std::span<const Repeat>& loops,
                 std::vector<Line>& lines) {
  while (begin < end) {
    if (loops.empty() || loops.front().begin != begin) {
      lines.push_back({.value = text[begin++]});
      continue;
    }
    const Repeat loop = loops.front();
    loops = loops.subspan(1);
    const std::size_t head = lines.size();
    lines.push_back({.value = (loop.end - loop.begin) / loop.period});
    write_lines(text, begin, begin + loop.period, loops, lines);
    lines[head].body_lines = static_cast<std::uint32_t>(lines.size() - head - 1);
    begin = loop.end;
  }
}

void run_lines(std::span<const Line> lines, std::uint32_t begin, std::uint32_t end,
               std::vector<std::uint32_t>& events) {
  for (std::uint32_t index = begin; index < end; index += 1 + lines[index].body_lines) {
    const Line& line = lines[index];
    if (!line.is_loop()) {
      events.push_back(index);
      continue;
    }
    for (std::uint32_t trip = 0; trip < line.value; ++trip) {
      run_lines(lines, index + 1, index + 1 + line.body_lines, events);
    }
  }
}

}  // namespace

std::vector<Line> fold(std::span<const Symbol> text) {
  const std::vector<Repeat> loops = LoopChooser(text, find_repeats(text)).choose();
  std::size_t line_count = text.size() + loops.size();
  for (const Repeat& loop : loops) line_count -= loop.end - loop.begin - loop.period;

  std::vector<Line> lines = core::large_reserve<Line>(line_count);
  std::span<const Repeat> unwritten = loops;
  write_lines(text, 0, static_cast<Position>(text.size()), unwritten, lines);
  return lines;
}

std::vector<std::uint32_t> lines_of_events(std::span<const Line> lines) {
  std::vector<std::uint32_t> events;
  run_lines(lines, 0, static_cast<std::uint32_t>(lines.size()), events);
  return events;
}

}  // namespace skelcast::skeleton::folding
