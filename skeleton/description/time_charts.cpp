// The two charts with time on their horizontal axis.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "skeleton/description/charts.hpp"
#include "skeleton/description/wording.hpp"
#include "skeleton/execution/meetings.hpp"

namespace skelcast::skeleton::description {
namespace {

constexpr double kChartWidth = 960;
constexpr double kLabelWidth = 70;
constexpr double kPlotWidth = kChartWidth - kLabelWidth - 30;
constexpr double kAxisHeight = 22;

double length_in_seconds(std::chrono::duration<double> time) { return std::max(time.count(), 1e-9); }

std::string chart(double height, std::string_view label, std::string_view body) {
  return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img" aria-label="{}">{}</svg>)", kChartWidth,
                     height, label, body);
}

std::string row_label(double middle, std::string_view text) {
  return fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end" dy="4">{}</text>)", kLabelWidth - 8, middle,
                     text);
}

/// What a pixel shows. Where several things fall on one, the later in this list wins.
enum class Ink : std::uint8_t { waiting, compute, message, collective, file };

Ink ink_of(const Operation& operation) {
  if (std::holds_alternative<Compute>(operation)) return Ink::compute;
  if (std::holds_alternative<Collective>(operation)) return Ink::collective;
  return std::holds_alternative<FileAccess>(operation) ? Ink::file : Ink::message;
}

double seconds_computing(const Operation& operation) {
  return std::chrono::duration<double>(execution::time_computing(operation)).count();
}

/// A skeleton keeps no times for calls, so they share equally whatever computation leaves of the window.
/// Each pixel shows what fills most of it, but for file accesses, which are rare enough to show always.
std::vector<Ink> paint(const std::vector<Operation>& operations, double seconds, std::size_t pixels) {
  double computing = 0;
  double calls = 0;
  for (const Operation& operation : operations) {
    computing += seconds_computing(operation);
    if (ink_of(operation) != Ink::compute) ++calls;
  }
  const double pixels_a_second = static_cast<double>(pixels) / std::max(seconds, computing);
  const double seconds_a_call = std::max(seconds - computing, 0.0) / std::max(calls, 1.0);

  std::vector<Ink> row(pixels, Ink::waiting);
  double position = 0;
  for (const Operation& operation : operations) {
    const Ink ink = ink_of(operation);
    const double end =
        position + pixels_a_second * (ink == Ink::compute ? seconds_computing(operation) : seconds_a_call);
    const auto first =
        std::min(static_cast<std::size_t>(std::lround(position)), pixels - (ink == Ink::file ? 1 : 0));
    const auto last =
        std::clamp(static_cast<std::size_t>(std::lround(end)), first + (ink == Ink::file ? 1 : 0), pixels);
    for (std::size_t pixel = first; pixel < last; ++pixel) row[pixel] = std::max(row[pixel], ink);
    position = end;
  }
  return row;
}

std::string draw_row(const std::vector<Ink>& row, double left, double top, double height) {
  constexpr std::array kClasses{"waiting", "compute", "message", "collective", "file"};
  std::string shapes;
  for (auto first = row.begin(); first != row.end();) {
    const auto last = std::find_if(first, row.end(), [&](Ink ink) { return ink != *first; });
    shapes += fmt::format(R"(<rect class="{}" x="{:.0f}" y="{:.0f}" width="{}" height="{:.0f}"/>)",
                          kClasses.at(static_cast<std::size_t>(*first)),
                          left + static_cast<double>(first - row.begin()), top, last - first, height);
    first = last;
  }
  return shapes;
}

}  // namespace

std::string sample_chart(const Skeleton& skeleton) {
  constexpr double kRowHeight = 20;
  constexpr int kTicks = 5;
  const double run = length_in_seconds(skeleton.traced_time);
  const double height = kRowHeight * static_cast<double>(skeleton.strata.size());
  std::string body;
  for (std::size_t stratum = 0; stratum < skeleton.strata.size(); ++stratum) {
    const double top = kRowHeight * static_cast<double>(stratum);
    body += row_label(
        top + kRowHeight / 2,
        fmt::format("{:.1f}%", 100 * length_in_seconds(skeleton.strata[stratum].traced_time) / run));
    body += fmt::format(R"(<rect class="waiting" x="{}" y="{}" width="{}" height="{}"/>)", kLabelWidth,
                        top + 2, kPlotWidth, kRowHeight - 4);
  }
  for (const Window& window : skeleton.windows) {
    const double width =
        std::clamp(kPlotWidth * length_in_seconds(window.traced_duration) / run, 2.0, kPlotWidth);
    const double left =
        std::min(kPlotWidth * length_in_seconds(window.traced_start) / run, kPlotWidth - width);
    body += fmt::format(
        R"(<rect class="compute" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{} from {}, counted {:.3g} times</title></rect>)",
        kLabelWidth + left, kRowHeight * window.stratum + 2, width, kRowHeight - 4,
        time_in_words(window.traced_duration), time_in_words(window.traced_start), window.weight);
  }
  for (int tick = 0; tick <= kTicks; ++tick) {
    body += fmt::format(R"(<text x="{:.0f}" y="{}" text-anchor="middle">{}</text>)",
                        kLabelWidth + kPlotWidth * tick / kTicks, height + 15,
                        tick == 0 ? "0" : time_in_words(std::chrono::duration<double>(run * tick / kTicks)));
  }
  return chart(height + kAxisHeight, "Where the windows lie in the run", body);
}

std::string timeline_chart(const Skeleton& skeleton) {
  constexpr Rank kMostRows = 32;
  constexpr double kSpace = 3;
  const Rank rows = std::min(skeleton.ranks, kMostRows);
  const double row_height = rows <= 8 ? 28 : 14;
  const auto rank_of = [&](Rank row) { return row * skeleton.ranks / rows; };

  double sampled = 0;
  for (const Window& window : skeleton.windows) sampled += length_in_seconds(window.traced_duration);
  const double width = std::max(kPlotWidth - kSpace * static_cast<double>(skeleton.windows.size()), 1.0);

  std::string body;
  for (Rank row = 0; row < rows; ++row) {
    body += row_label((row + 0.5) * row_height - 1, fmt::format("rank {}", rank_of(row)));
  }
  double left = kLabelWidth;
  double free_for_label = 0;
  for (const Window& window : skeleton.windows) {
    const double seconds = length_in_seconds(window.traced_duration);
    const auto pixels = static_cast<std::size_t>(std::max(1.0, std::round(width * seconds / sampled)));
    for (Rank row = 0; row < rows; ++row) {
      body += draw_row(paint(window.operations[static_cast<std::size_t>(rank_of(row))], seconds, pixels),
                       left, row * row_height, row_height - 2);
    }
    if (left >= free_for_label && left + kLabelWidth <= kChartWidth) {
      body += fmt::format(R"(<text x="{:.0f}" y="{}">{}</text>)", left, rows * row_height + 13,
                          time_in_words(window.traced_start));
      free_for_label = left + kLabelWidth;
    }
    left += static_cast<double>(pixels) + kSpace;
  }
  return chart(rows * row_height + kAxisHeight, "Timeline of the windows", body);
}

}  // namespace skelcast::skeleton::description
