#include "daemon/jobs/probed_cases.hpp"

#include <algorithm>

namespace skelcast::daemon {
namespace {

constexpr std::size_t kMostCasesOfAProgram = 16;

}  // namespace

void ProbedCases::changed(std::optional<core::UserId> user) {
  if (user) {
    own_.erase(*user);
  } else {
    own_.clear();
    shared_.reset();
  }
}

std::optional<ProbedCases::Case> ProbedCases::load(const skeleton_cache::WorkLink& link) const {
  Case loaded{{link.features}, link.outside.empty() ? core::Seconds{0} : link.outside.front().time};
  core::Seconds traced{0};
  core::Seconds communication{0};
  for (const core::Digest& id : link.skeletons) {
    const auto skeleton = cache_.find_skeleton(id);
    if (!skeleton) return std::nullopt;
    auto& probes = loaded.probes.emplace_back(cache_.results(id));
    std::erase_if(probes, [](const skeleton_cache::ClassResult& each) {
      return each.source != core::Source::probe || !each.runtime || each.may_not_run;
    });
    if (probes.empty()) return std::nullopt;
    traced += skeleton->summary.traced;
    communication += skeleton->summary.parts.communication;
  }
  if (traced <= core::Seconds{0}) return std::nullopt;
  loaded.described.communication_share = communication / traced;
  return loaded;
}

const ProbedCases::CasesByProgram& ProbedCases::own_cases(core::UserId user) const {
  const auto [entry, is_new] = own_.try_emplace(user);
  if (!is_new) return entry->second;
  std::vector<skeleton_cache::WorkLink> links = cache_.links(user);
  std::ranges::sort(links, std::greater{}, [](const auto& link) { return link.features.submitted; });
  for (const skeleton_cache::WorkLink& link : links) {
    std::vector<Case>& cases = entry->second[link.features.work.program_key()];
    if (auto loaded = cases.size() < kMostCasesOfAProgram ? load(link) : std::nullopt)
      cases.push_back(std::move(*loaded));
  }
  return entry->second;
}

const ProbedCases::CasesByProgram& ProbedCases::shared_cases() const {
  if (shared_) return *shared_;
  shared_.emplace();
  for (const skeleton_cache::SkeletonEntry& entry : cache_.skeletons()) {
    const core::JobFeatures size{.processors = entry.summary.ranks * entry.summary.threads,
                                 .submitted = entry.created};
    auto loaded = entry.shared ? load({size, {entry.id}}) : std::nullopt;
    if (!loaded) continue;
    loaded->described.shared = true;
    (*shared_)[core::digest_of(entry.summary.program)].push_back(std::move(*loaded));
  }
  return *shared_;
}

std::vector<estimator::ProbedCase> ProbedCases::of(const core::JobRecord& job,
                                                   const scheduling::NodeMap& nodes,
                                                   core::Instant since) const {
  std::vector<estimator::ProbedCase> found;
  const auto add_all = [&](const CasesByProgram& by_program, const core::Digest& program) {
    const auto cases = by_program.find(program);
    if (cases == by_program.end()) return;
    for (const Case& each : cases->second) {
      estimator::ProbedCase& described = found.emplace_back(each.described);
      for (const scheduling::MappedClass& mapped : nodes.classes()) {
        core::Seconds time = each.outside;
        const auto add_probe = [&](const std::vector<skeleton_cache::ClassResult>& probes) {
          const auto probe = std::ranges::find_if(probes, [&](const skeleton_cache::ClassResult& result) {
            return result.is_for(mapped.description, core::Source::probe, result.ranks) &&
                   result.taken >= since;
          });
          if (probe != probes.end()) time += probe->runtime->median;
          return probe != probes.end();
        };
        if (std::ranges::all_of(each.probes, add_probe)) described.times[mapped.description.id] = time;
      }
    }
  };
  add_all(own_cases(job.features.user), job.features.work.program_key());
  // A name such as "gmx mdrun" begins with that of its file.
  if (found.empty() && job.programs.size() == 1)
    add_all(shared_cases(), core::digest_of(job.programs.front().substr(0, job.programs.front().find(' '))));
  return found;
}

}  // namespace skelcast::daemon
