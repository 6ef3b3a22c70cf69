// Splits each hardware group into bands of speed, overall and then kernel by kernel.
#include "clustering/twins.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "clustering/bands.hpp"

namespace skelcast::clustering {
namespace {

/// One way of ranking nodes by speed.
struct Aspect {
  std::optional<core::Kernel> kernel;  ///< Empty for the overall speed.
  BandRule rule;
};

/// Healthy twins differ by up to about 15% under power caps. A single kernel is noisier than the mean of
/// four.
constexpr BandRule kOverallRule{.resolution = 1.15, .clear_gap = 1.4};
constexpr BandRule kKernelRule{.resolution = 1.4, .clear_gap = 2.5};
constexpr std::array kAspects{Aspect{std::nullopt, kOverallRule}, Aspect{core::Kernel::stream, kKernelRule},
                              Aspect{core::Kernel::simd, kKernelRule},
                              Aspect{core::Kernel::scalar, kKernelRule},
                              Aspect{core::Kernel::chase, kKernelRule}};

constexpr double kOutlierDeviations = 4;

using TwinList = std::vector<Twin>;

std::vector<double> speeds_of(const TwinList& nodes, const Aspect& aspect) {
  std::vector<double> speeds;
  speeds.reserve(nodes.size());
  for (const Twin& node : nodes) {
    speeds.push_back(aspect.kernel ? node.rates[*aspect.kernel] : overall_speed(node.rates));
  }
  return speeds;
}

/// Whether a speed lies in the middle third of the way from one band's median to the next.
bool is_borderline(double speed, std::span<const double> band_medians) {
  const auto above = std::ranges::lower_bound(band_medians, speed);
  if (above == band_medians.begin() || above == band_medians.end()) return false;
  const double below = *std::prev(above);
  return std::abs(std::log(speed / below) / std::log(*above / below) - 0.5) < 1.0 / 6;
}

/// Faults only make a node slower, so a stray band belongs with the nearest proper band above it.
std::vector<TwinList> split_by_speed(const TwinList& nodes, const Aspect& aspect) {
  const std::vector<double> speeds = speeds_of(nodes, aspect);
  const std::vector<std::size_t> band_of = find_bands(speeds, aspect.rule);
  std::vector<std::vector<double>> bands(std::ranges::max(band_of) + 1);
  for (std::size_t index = 0; index < nodes.size(); ++index) bands[band_of[index]].push_back(speeds[index]);
  const std::size_t largest = std::ranges::max_element(bands, {}, &std::vector<double>::size)->size();

  std::vector<std::size_t> home(bands.size());
  std::vector<double> medians(bands.size());
  std::optional<std::size_t> proper_band_above;
  for (std::size_t band = bands.size(); band-- > 0;) {
    if (!is_stray_minority(bands[band].size(), largest)) proper_band_above = band;
    home[band] = proper_band_above.value_or(band);
    medians[band] = median(bands[band]);
  }

  std::vector<TwinList> groups(bands.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const std::size_t band = band_of[index];
    const bool alone = bands[band].size() == 1 && nodes.size() > 1;
    Twin& node = groups[home[band]].emplace_back(nodes[index]);
    node.doubtful = node.doubtful || alone || is_borderline(speeds[index], medians);
  }
  std::erase_if(groups, [](const TwinList& group) { return group.empty(); });
  return groups;
}

void mark_slow_nodes(TwinList& nodes) {
  for (const Aspect& aspect : kAspects) {
    const std::vector<double> speeds = speeds_of(nodes, aspect);
    const double margin =
        std::max(aspect.rule.clear_gap, std::exp(kOutlierDeviations * relative_spread(speeds)));
    const double threshold = median(speeds) / margin;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (speeds[index] < threshold) nodes[index].slow = nodes[index].doubtful = true;
    }
  }
}

std::vector<TwinList> split_by_every_aspect(TwinList same_hardware) {
  std::vector<TwinList> groups{std::move(same_hardware)};
  for (const Aspect& aspect : kAspects) {
    std::vector<TwinList> finer;
    for (const TwinList& group : groups) {
      for (TwinList& part : split_by_speed(group, aspect)) finer.push_back(std::move(part));
    }
    groups = std::move(finer);
  }
  return groups;
}

void attach_links(std::vector<Twins>& groups, const Measurements& measurements) {
  struct Place {
    Twins* group;
    std::size_t position;
  };
  std::unordered_map<std::string_view, Place> places;
  for (Twins& group : groups) {
    for (std::size_t position = 0; position < group.nodes.size(); ++position) {
      places.emplace(group.nodes[position].name, Place{&group, position});
    }
  }

  for (const auto& [ends, link] : measurements.links) {
    const Place from = places.at(ends.first);
    const Place to = places.at(ends.second);
    if (from.group != to.group) continue;
    if (from.position == to.position) {
      from.group->links_within_nodes.push_back(link);
    } else {
      from.group->links.push_back({from.position, to.position, link});
    }
  }
}

}  // namespace

std::vector<Twins> find_twins(const Measurements& measurements) {
  TwinList nodes;
  std::vector<Hardware> hardware;
  for (const auto& [name, node] : measurements.nodes) {
    nodes.push_back({.name = name, .rates = node.rates()});
    hardware.push_back(node.hardware);
  }

  std::vector<Twins> groups;
  for (const Members& members : group_by_hardware(hardware)) {
    TwinList same_hardware;
    for (const std::size_t member : members) same_hardware.push_back(std::move(nodes[member]));
    for (TwinList& same_speed : split_by_every_aspect(std::move(same_hardware))) {
      mark_slow_nodes(same_speed);
      groups.push_back({.nodes = std::move(same_speed)});
    }
  }
  attach_links(groups, measurements);
  return groups;
}

}  // namespace skelcast::clustering
