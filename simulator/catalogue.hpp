// The policies that `skelcast simulate` and the benchmarks know by name.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "core/settings.hpp"
#include "simulator/simulate.hpp"

namespace skelcast::simulator {

struct NamedPolicy {
  std::string_view name;
  std::string_view summary;
  /// The rest are variants, which take Skelcast's gain apart.
  bool principal = false;
  std::function<std::unique_ptr<Policy>(const Workload&, const core::Settings&)> make;

  [[nodiscard]] Metrics run(const Workload& workload, const core::Settings& settings = {}) const {
    return simulate(workload, *make(workload, settings)).metrics;
  }
};

/// Stock EASY comes first.
[[nodiscard]] std::span<const NamedPolicy> named_policies();

/// Throws std::invalid_argument, listing the names, for one that is unknown.
[[nodiscard]] const NamedPolicy& policy_named(std::string_view name);

}  // namespace skelcast::simulator
