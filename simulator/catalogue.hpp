// The policies that `skelcast simulate` and the benchmarks know by name.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "scheduling/priority.hpp"
#include "simulator/simulate.hpp"

namespace skelcast::simulator {

struct NamedPolicy {
  std::string_view name;
  std::string_view summary;
  /// The rest are variants, which take Skelcast's gain apart.
  bool principal = false;
  std::function<std::unique_ptr<Policy>(const Workload&, const scheduling::PriorityPolicy&)> make;

  [[nodiscard]] Metrics run(const Workload& workload, const scheduling::PriorityPolicy& priority = {}) const {
    return simulate(workload, *make(workload, priority)).metrics;
  }
};

/// Stock EASY comes first.
[[nodiscard]] std::span<const NamedPolicy> named_policies();

/// Throws std::invalid_argument, listing the names, for one that is unknown.
[[nodiscard]] const NamedPolicy& policy_named(std::string_view name);

}  // namespace skelcast::simulator
