#include "cli/report/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/time.hpp"

namespace skelcast::cli::report {
namespace {

/// Both axes of a plot are alike. A position runs from 0 to 1.
struct Tick {
  double position;
  std::string label;
};

constexpr double kSide = 380;
constexpr double kLeft = 78;
constexpr double kTop = 12;
constexpr double kRight = 24;
constexpr double kBelow = 48;
constexpr double kShortestPlotted = 0.1;
/// With more points than this, their intervals would hide them.
constexpr std::size_t kMostIntervalsDrawn = 200;

double across(double position) { return kLeft + kSide * std::clamp(position, 0.0, 1.0); }
double upward(double position) { return kTop + kSide * (1 - std::clamp(position, 0.0, 1.0)); }

std::string line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<line class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)", style,
                     across(x1), upward(y1), across(x2), upward(y2));
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

std::string plot(const std::vector<Tick>& ticks, std::string_view x_name, std::string_view y_name,
                 const std::string& marks) {
  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} against {}">)",
                                kLeft + kSide + kRight, kTop + kSide + kBelow, y_name, x_name);
  for (const auto& [position, text] : ticks) {
    svg += line("grid", position, 0, position, 1) + line("grid", 0, position, 1, position);
    svg += label(across(position), upward(0) + 18, "middle", text);
    svg += label(kLeft - 6, upward(position) + 4, "end", text);
  }
  svg += label(across(0.5), upward(0) + 40, "middle", x_name);
  svg += fmt::format(R"svg(<g transform="rotate(-90)">{}</g>)svg", label(-upward(0.5), 14, "middle", y_name));
  return svg + line("ideal", 0, 0, 1, 1) + marks + "</svg>";
}

class TimeScale {
 public:
  explicit TimeScale(std::span<const Point> points) {
    double least = HUGE_VAL;
    double most = 0;
    for (const Point& point : points) {
      least = std::min({least, point.predicted, point.elapsed});
      most = std::max({most, point.predicted, point.elapsed});
    }
    // The margin also ensures that a tick falls inside.
    constexpr double kMargin = 2.5;
    from_ = std::max(least, kShortestPlotted) / kMargin;
    to_ = std::max(most, kShortestPlotted) * kMargin;
  }

  [[nodiscard]] double operator()(double seconds) const {
    return std::log(std::max(seconds, kShortestPlotted) / from_) / std::log(to_ / from_);
  }

  [[nodiscard]] std::vector<Tick> ticks() const {
    constexpr auto kRoundTimes = std::to_array<std::pair<double, const char*>>({{0.2, "0.2 s"},
                                                                                {1, "1 s"},
                                                                                {3, "3 s"},
                                                                                {10, "10 s"},
                                                                                {60, "1 min"},
                                                                                {180, "3 min"},
                                                                                {600, "10 min"},
                                                                                {3600, "1 h"},
                                                                                {14'400, "4 h"},
                                                                                {86'400, "1 d"},
                                                                                {432'000, "5 d"},
                                                                                {2'592'000, "30 d"}});
    constexpr double kLeastGap = 0.11;
    std::vector<Tick> ticks;
    for (const auto& [seconds, name] : kRoundTimes) {
      const double position = (*this)(seconds);
      if (position < 0 || position > 1) continue;
      if (ticks.empty() || position - ticks.back().position >= kLeastGap) ticks.push_back({position, name});
    }
    return ticks;
  }

 private:
  double from_;
  double to_;
};

}  // namespace

std::string scatter_chart(std::span<const Point> points) {
  const TimeScale scale(points);
  const bool few = points.size() <= kMostIntervalsDrawn;
  std::string marks;
  for (const Point& point : points) {
    const double x = scale(point.elapsed);
    if (few) marks += line("interval " + point.source, x, scale(point.low), x, scale(point.high));
    marks += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>Job {}: predicted {}, took {}</title></circle>)",
        point.source, across(x), upward(scale(point.predicted)), few ? 3.5 : 2, point.job,
        core::format_duration(core::Seconds{point.predicted}),
        core::format_duration(core::Seconds{point.elapsed}));
  }
  return plot(scale.ticks(), "Actual runtime", "Predicted runtime", marks);
}

std::string coverage_chart(std::span<const Point> points) {
  constexpr int kSteps = 50;
  std::string marks;
  for (const std::string_view source : {"history", "model", "probe"}) {
    std::vector<double> quantiles;
    for (const Point& point : points) {
      if (point.source == source) quantiles.push_back(point.quantile);
    }
    if (quantiles.empty()) continue;
    marks += fmt::format(R"(<polyline class="{}" points=")", source);
    for (int step = 0; step <= kSteps; ++step) {
      const double stated = static_cast<double>(step) / kSteps;
      const auto within =
          std::ranges::count_if(quantiles, [&](double quantile) { return quantile <= stated; });
      const double share = static_cast<double>(within) / static_cast<double>(quantiles.size());
      marks += fmt::format("{:.1f},{:.1f} ", across(stated), upward(share));
    }
    marks += R"("/>)";
  }
  return plot({{0, "0%"}, {0.25, "25%"}, {0.5, "50%"}, {0.75, "75%"}, {1, "100%"}},
              "Stated probability of the bound", "Jobs that ended within it", marks);
}

}  // namespace skelcast::cli::report
