// Compares, groups and describes machines by their hardware.
#include "clustering/hardware.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace skelcast::clustering {
namespace {

/// Firmware reservations and one dead DIMM stay below this; the steps in which memory is sold lie above it.
constexpr double kDistinctMemoryRatio = 1.2;

bool memory_differs(std::uint64_t one, std::uint64_t other) {
  const auto [less, more] = std::minmax(one, other);
  return static_cast<double>(more) > static_cast<double>(less) * kDistinctMemoryRatio;
}

/// The facts that must match exactly.
auto processors_of(const Hardware& hardware) {
  return std::tie(hardware.cpu_model, hardware.packages, hardware.numa_nodes, hardware.cores,
                  hardware.threads, hardware.caches);
}

std::vector<Members> split_by_memory(std::span<const Hardware> machines, Members members) {
  std::ranges::sort(members, {}, [&](std::size_t member) { return machines[member].memory_bytes; });
  std::vector<Members> groups;
  for (const std::size_t member : members) {
    if (groups.empty() ||
        memory_differs(machines[groups.back().back()].memory_bytes, machines[member].memory_bytes)) {
      groups.emplace_back();
    }
    groups.back().push_back(member);
  }
  return groups;
}

std::vector<Members> split_by_devices(std::span<const Hardware> machines, const Members& members) {
  std::map<std::string, Members> recorded;
  Members unrecorded;
  for (const std::size_t member : members) {
    const auto& devices = machines[member].devices;
    (devices ? recorded[*devices] : unrecorded).push_back(member);
  }
  if (recorded.empty()) return {unrecorded};

  std::vector<Members> groups;
  groups.reserve(recorded.size());
  for (auto& [devices, group] : recorded) groups.push_back(std::move(group));
  Members& largest = *std::ranges::max_element(groups, {}, &Members::size);
  largest.insert(largest.end(), unrecorded.begin(), unrecorded.end());
  return groups;
}

std::string binary_size(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.3g} {}", amount, kUnits.at(unit));
}

std::string counted(std::uint32_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string model_text(const Hardware& hardware) {
  return hardware.cpu_model.empty() ? "unnamed CPU" : hardware.cpu_model;
}

std::string cache_text(const CacheLevel& level) {
  return level.count == 0 ? "none" : fmt::format("{} x {}", level.count, binary_size(level.bytes_each));
}

}  // namespace

std::vector<Members> group_by_hardware(std::span<const Hardware> machines) {
  std::map<decltype(processors_of(Hardware{})), Members> by_processors;
  for (std::size_t index = 0; index < machines.size(); ++index) {
    by_processors[processors_of(machines[index])].push_back(index);
  }

  std::vector<Members> groups;
  for (const auto& [processors, members] : by_processors) {
    for (const Members& same_memory : split_by_memory(machines, members)) {
      for (Members& group : split_by_devices(machines, same_memory)) {
        std::ranges::sort(group);
        groups.push_back(std::move(group));
      }
    }
  }
  std::ranges::sort(groups);
  return groups;
}

std::string describe(const Hardware& hardware) {
  std::vector<std::string> parts;
  parts.push_back(hardware.packages > 1 ? fmt::format("{} x {}", hardware.packages, model_text(hardware))
                                        : model_text(hardware));
  parts.push_back(counted(hardware.cores, "core"));
  if (hardware.threads != hardware.cores) parts.push_back(counted(hardware.threads, "thread"));
  if (hardware.numa_nodes > 1) parts.push_back(counted(hardware.numa_nodes, "NUMA node"));
  for (std::size_t level = hardware.caches.size(); level > 0; --level) {
    const CacheLevel& caches = hardware.caches.at(level - 1);
    if (caches.count == 0) continue;
    parts.push_back(fmt::format("{} L{}", binary_size(caches.count * caches.bytes_each), level));
    break;
  }
  if (hardware.memory_bytes > 0) parts.push_back(binary_size(hardware.memory_bytes) + " memory");
  if (hardware.devices && !hardware.devices->empty()) parts.push_back(*hardware.devices);
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> differences(const Hardware& ours, const Hardware& theirs) {
  std::vector<std::string> found;
  const auto compare_count = [&](std::uint32_t Hardware::*count, std::string_view noun) {
    if (ours.*count == theirs.*count) return;
    found.push_back(fmt::format("{} against {}", counted(ours.*count, noun), theirs.*count));
  };

  if (ours.cpu_model != theirs.cpu_model) {
    found.push_back(fmt::format("{} against {}", model_text(ours), model_text(theirs)));
  }
  compare_count(&Hardware::packages, "socket");
  compare_count(&Hardware::cores, "core");
  compare_count(&Hardware::threads, "thread");
  compare_count(&Hardware::numa_nodes, "NUMA node");
  if (memory_differs(ours.memory_bytes, theirs.memory_bytes)) {
    found.push_back(fmt::format("{} memory against {}", binary_size(ours.memory_bytes),
                                binary_size(theirs.memory_bytes)));
  }
  if (ours.devices && theirs.devices && *ours.devices != *theirs.devices) {
    found.push_back(fmt::format("{} against {}", ours.devices->empty() ? "no devices" : *ours.devices,
                                theirs.devices->empty() ? "none" : *theirs.devices));
  }
  for (std::size_t level = 0; level < ours.caches.size(); ++level) {
    if (ours.caches.at(level) == theirs.caches.at(level)) continue;
    found.push_back(fmt::format("L{} {} against {}", level + 1, cache_text(ours.caches.at(level)),
                                cache_text(theirs.caches.at(level))));
  }
  return found;
}

}  // namespace skelcast::clustering
