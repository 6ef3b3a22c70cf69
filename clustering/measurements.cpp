// Takes in new measurements, and retires the ones that they replace.
#include "clustering/measurements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string_view>
#include <unordered_set>

#include "clustering/bands.hpp"

namespace skelcast::clustering {
namespace {

bool is_positive_number(double value) { return std::isnormal(value) && value > 0; }

template <class Rates, class Field>
double median_field(const std::vector<Rates>& all, Field field) {
  std::vector<double> values;
  values.reserve(all.size());
  for (const Rates& rates : all) values.push_back(field(rates));
  return median(std::move(values));
}

}  // namespace

core::KernelRates MeasuredNode::rates() const {
  return samples.size() == 1 ? samples.front() : median_rates(samples);
}

void Measurements::add_node(const std::string& name, const Hardware& hardware,
                            const core::KernelRates& rates) {
  if (!std::ranges::all_of(rates.per_second, is_positive_number)) {
    throw std::invalid_argument(fmt::format("a kernel rate of {} is not a positive number", name));
  }
  MeasuredNode& node = nodes[name];
  if (node.stale || !differences(node.hardware, hardware).empty()) node.samples.clear();
  if (node.samples.size() == kMaxSamples) node.samples.erase(node.samples.begin());
  node.samples.push_back(rates);
  node.hardware = hardware;
  node.stale = false;
}

void Measurements::add_link(NodePair ends, const core::LinkRates& rates) {
  if (!is_positive_number(rates.latency.count()) || !is_positive_number(rates.bytes_per_second)) {
    throw std::invalid_argument(
        fmt::format("a rate between {} and {} is not a positive number", ends.first, ends.second));
  }
  if (!nodes.contains(ends.first) || !nodes.contains(ends.second)) {
    throw std::invalid_argument(
        fmt::format("{} and {} are not both surveyed nodes", ends.first, ends.second));
  }
  if (NameOrder{}(ends.second, ends.first)) std::swap(ends.first, ends.second);

  const auto [entry, is_new] = links.try_emplace(std::move(ends));
  MeasuredLink& link = entry->second;
  if (is_new || link.stale) {
    link = {.rates = rates};
    return;
  }
  link.rates.latency = std::min(link.rates.latency, rates.latency);
  if (rates.bytes_per_second > link.rates.bytes_per_second) {
    link.rates.bytes_per_second = rates.bytes_per_second;
    link.rates.burst_bytes = rates.burst_bytes;
  }
  ++link.samples;
}

void Measurements::doubt_links_of_stale_nodes() {
  for (auto& [ends, link] : links) {
    link.stale = link.stale || nodes.at(ends.first).stale || nodes.at(ends.second).stale;
  }
}

void Measurements::drop_obsolete_links() {
  std::erase_if(links, [this](const auto& entry) {
    return !nodes.contains(entry.first.first) || !nodes.contains(entry.first.second);
  });

  std::unordered_set<std::string_view> refreshed;
  for (const auto& [ends, link] : links) {
    if (!link.stale && ends.first != ends.second) refreshed.insert({ends.first, ends.second});
  }
  std::erase_if(links, [&](const auto& entry) {
    const auto& [ends, link] = entry;
    return link.stale && refreshed.contains(ends.first) && refreshed.contains(ends.second);
  });
}

double overall_speed(const core::KernelRates& rates) {
  double logarithms = 0;
  for (const double rate : rates.per_second) logarithms += std::log(rate);
  return std::exp(logarithms / core::kKernels.size());
}

core::KernelRates median_rates(const std::vector<core::KernelRates>& rates) {
  core::KernelRates typical;
  for (const core::Kernel kernel : core::kKernels) {
    typical[kernel] = median_field(rates, [kernel](const auto& each) { return each[kernel]; });
  }
  typical.cpu_share = median_field(rates, [](const auto& each) { return each.cpu_share; });
  return typical;
}

core::LinkRates median_rates(const std::vector<core::LinkRates>& rates) {
  return {
      .latency = core::Seconds{median_field(rates, [](const auto& link) { return link.latency.count(); })},
      .bytes_per_second = median_field(rates, [](const auto& link) { return link.bytes_per_second; }),
      .burst_bytes = median_field(rates, [](const auto& link) { return link.burst_bytes; }),
  };
}

}  // namespace skelcast::clustering
