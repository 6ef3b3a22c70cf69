#include "estimator/slow_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace skelcast::estimator {
namespace {

const core::Outcome* middle_of(std::vector<const core::Outcome*> runs) {
  std::ranges::sort(runs, {}, &core::Outcome::elapsed);
  return runs.empty() ? nullptr : runs[runs.size() / 2];
}

bool is_much_longer(const core::Outcome& run, const core::Outcome& usual) {
  return run.elapsed > 1.25 * usual.elapsed + core::Seconds{2};
}

std::string part_that_grew(const core::Outcome& run, const core::Outcome& usual) {
  if (!run.parts || !usual.parts) return "no trace shows where the time went";
  const auto parts_of = [](const core::Outcome& each) {
    const auto [compute, communication, io] = each.parts.value_or(core::TimeParts{});
    return std::array{compute, communication, io, each.elapsed - compute - communication - io};
  };
  constexpr std::array kNames{"computing", "communication", "I/O", "waiting"};
  auto growth = parts_of(run);
  std::ranges::transform(growth, parts_of(usual), growth.begin(), std::minus{});
  const auto* const most = std::ranges::max_element(growth);
  return fmt::format("its {} took {} longer", kNames.at(most - growth.begin()), core::format_duration(*most));
}

}  // namespace

std::string why_slower(const core::Outcome& run, std::span<const core::Outcome> earlier) {
  std::vector<const core::Outcome*> peers;
  for (const core::Outcome& each : earlier) {
    if (each.features.has_size_of(run.features)) peers.push_back(&each);
  }
  const core::Outcome* usual = middle_of(peers);
  if (usual == nullptr || !is_much_longer(run, *usual)) return "";
  const std::string verdict =
      fmt::format("slower than its usual {}: ", core::format_duration(usual->elapsed));

  // The first difference is the cause if, among the runs that share it, this one is not slow.
  const auto is_explained_by = [&](const auto& differs) {
    std::erase_if(peers, differs);
    usual = middle_of(peers);
    return usual == nullptr || !is_much_longer(run, *usual);
  };
  if (is_explained_by(
          [&](const core::Outcome* each) { return each->features.work.inputs != run.features.work.inputs; }))
    return verdict + "it had other inputs";
  if (is_explained_by([&](const core::Outcome* each) { return each->node_class != run.node_class; }))
    return verdict + "it ran on another class of nodes";
  return verdict + part_that_grew(run, *usual);
}

}  // namespace skelcast::estimator
