// Drafts classes from the measurements, matches them with the earlier ones, then applies the pins.
#include "clustering/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "clustering/bands.hpp"
#include "clustering/distinction.hpp"
#include "clustering/network.hpp"

namespace skelcast::clustering {
namespace {

constexpr std::string_view kAutomaticPrefix = "class";
constexpr std::size_t kMaxNameLength = 32;

/// The ratios beyond which a class has really changed. Links are the noisier measurement.
constexpr double kChangedSpeed = 1.25;
constexpr double kChangedKernel = 1.8;
constexpr double kChangedBandwidth = 2;
constexpr double kChangedLatency = 3;

struct Member {
  Twin twin;
  const Twins* twins = nullptr;
  core::LinkRates beyond_class{};
};

struct Draft {
  std::vector<Member> members{};
  std::string pinned_name{};
  const CataloguedClass* earlier = nullptr;
};

/// The typical link from each part to the others.
std::vector<core::LinkRates> links_between_parts(const Twins& twins, const std::vector<Subnet>& parts) {
  std::vector<std::size_t> part_of(twins.nodes.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const std::size_t node : parts[part].twins) part_of[node] = part;
  }
  std::vector<std::vector<core::LinkRates>> crossing(parts.size());
  for (const Link& link : twins.links) {
    if (part_of[link.from] == part_of[link.to]) continue;
    crossing[part_of[link.from]].push_back(link.measured.rates);
    crossing[part_of[link.to]].push_back(link.measured.rates);
  }
  std::vector<core::LinkRates> typical;
  typical.reserve(parts.size());
  for (const auto& links : crossing) typical.push_back(median_rates(links));
  return typical;
}

/// Pinned nodes are set aside in `pinned`, by class name.
std::vector<Draft> draft_classes(const std::vector<Twins>& groups, const Pins& pins,
                                 std::map<std::string, std::vector<Member>>& pinned) {
  std::vector<Draft> drafts;
  for (const Twins& twins : groups) {
    const std::vector<Subnet> parts = split_by_network(twins);
    const std::vector<core::LinkRates> beyond = links_between_parts(twins, parts);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      Draft draft;
      for (const std::size_t node : parts[part].twins) {
        Member member{twins.nodes[node], &twins, beyond[part]};
        member.twin.slow = member.twin.slow || std::ranges::binary_search(parts[part].cut_off, node);
        const auto pin = pins.find(member.twin.name);
        (pin == pins.end() ? draft.members : pinned[pin->second]).push_back(std::move(member));
      }
      if (!draft.members.empty()) drafts.push_back(std::move(draft));
    }
  }
  return drafts;
}

bool has_automatic_name(const core::NodeClass& node_class) {
  return node_class.name == automatic_name(node_class.id);
}

/// Greedily, the largest overlap first. Of two halves of a class, the one that changed less keeps the id.
void match_with_earlier(std::vector<Draft>& drafts, const std::vector<const CataloguedClass*>& candidates) {
  std::unordered_map<std::string_view, std::size_t> candidate_of;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    for (const std::string& node : candidates[index]->published.nodes) candidate_of.emplace(node, index);
  }

  std::vector<std::tuple<int, double, std::size_t, std::size_t>> matches;
  for (std::size_t draft = 0; draft < drafts.size(); ++draft) {
    std::map<std::size_t, int> overlaps;
    for (const Member& member : drafts[draft].members) {
      const auto found = candidate_of.find(member.twin.name);
      if (found != candidate_of.end()) ++overlaps[found->second];
    }
    const double speed = overall_speed(drafts[draft].members.front().twin.rates);
    for (const auto& [candidate, overlap] : overlaps) {
      const double change = speed / overall_speed(candidates[candidate]->reference_rates.kernels);
      matches.emplace_back(-overlap, std::abs(std::log(change)), draft, candidate);
    }
  }
  std::ranges::sort(matches);

  std::set<std::size_t> taken;
  for (const auto& [overlap, change, draft, candidate] : matches) {
    if (drafts[draft].earlier == nullptr && taken.insert(candidate).second) {
      drafts[draft].earlier = candidates[candidate];
    }
  }
}

void add_pinned(std::vector<Draft>& drafts, const std::string& name, const std::vector<Member>& members,
                const Catalogue& earlier) {
  const auto namesake =
      std::ranges::find_if(earlier.classes, [&](const auto& known) { return known.published.name == name; });
  const CataloguedClass* known = namesake == earlier.classes.end() ? nullptr : &*namesake;
  auto draft = known == nullptr ? drafts.end() : std::ranges::find(drafts, known, &Draft::earlier);
  if (draft == drafts.end()) draft = drafts.insert(drafts.end(), Draft{.earlier = known});
  draft->pinned_name = name;
  draft->members.insert(draft->members.end(), members.begin(), members.end());
}

/// Those whose measurements speak for the class: all but the outliers, unless that would leave none.
std::vector<const Member*> representatives_of(const Draft& draft) {
  const bool all_slow =
      std::ranges::all_of(draft.members, [](const Member& member) { return member.twin.slow; });
  std::vector<const Member*> chosen;
  for (const Member& member : draft.members) {
    if (all_slow || !member.twin.slow) chosen.push_back(&member);
  }
  return chosen;
}

void fill_in_rates(core::NodeClass& node_class, const std::vector<const Member*>& members,
                   const Measurements& measurements) {
  std::vector<core::KernelRates> kernels;
  std::vector<double> speeds;
  std::set<std::string_view> names;
  for (const Member* member : members) {
    kernels.push_back(member->twin.rates);
    speeds.push_back(overall_speed(member->twin.rates));
    names.insert(member->twin.name);
  }

  std::vector<core::LinkRates> between;
  for (const Member* member : members) {
    const std::string& name = member->twin.name;
    for (auto link = measurements.links.lower_bound({name, ""});
         link != measurements.links.end() && link->first.first == name; ++link) {
      const std::string& partner = link->first.second;
      if (partner != name && names.contains(partner)) between.push_back(link->second.rates);
    }
  }
  std::vector<core::LinkRates> within;
  for (const MeasuredLink& link : members.front()->twins->links_within_nodes) within.push_back(link.rates);

  node_class.rates = {median_rates(kernels), median_rates(within), median_rates(between)};
  node_class.beyond_class = members.front()->beyond_class;
  node_class.spread = relative_spread(speeds);
}

/// False when either was never measured.
bool moved_by(double ratio, double before, double after) {
  return before > 0 && after > 0 && std::max(before / after, after / before) > ratio;
}

bool rates_changed(const core::NodeRates& before, const core::NodeRates& after) {
  const auto kernel_moved = [&](core::Kernel kernel) {
    return moved_by(kChangedKernel, before.kernels[kernel], after.kernels[kernel]);
  };
  const core::LinkRates& old_link = before.between_nodes;
  const core::LinkRates& new_link = after.between_nodes;
  return moved_by(kChangedSpeed, overall_speed(before.kernels), overall_speed(after.kernels)) ||
         std::ranges::any_of(core::kKernels, kernel_moved) ||
         moved_by(kChangedBandwidth, old_link.bytes_per_second, new_link.bytes_per_second) ||
         moved_by(kChangedLatency, old_link.latency.count(), new_link.latency.count());
}

CataloguedClass finish_class(const Draft& draft, core::NodeClassId id, const Measurements& measurements) {
  const std::vector<const Member*> representatives = representatives_of(draft);
  const Hardware& hardware = measurements.nodes.at(representatives.front()->twin.name).hardware;
  core::NodeClass node_class{
      .id = id,
      .generation = 1,
      .name = draft.pinned_name.empty() ? automatic_name(id) : draft.pinned_name,
      .hardware = describe(hardware),
      .pinned = !draft.pinned_name.empty(),
  };
  for (const Member& member : draft.members) {
    node_class.nodes.push_back(member.twin.name);
    if (member.twin.slow && representatives.size() < draft.members.size()) {
      node_class.outliers.push_back(member.twin.name);
    }
  }
  std::ranges::sort(node_class.nodes, NameOrder{});
  std::ranges::sort(node_class.outliers, NameOrder{});
  fill_in_rates(node_class, representatives, measurements);

  CataloguedClass finished{node_class, hardware, node_class.rates};
  if (draft.earlier == nullptr) return finished;

  const CataloguedClass& earlier = *draft.earlier;
  const bool changed = !differences(earlier.reference_hardware, hardware).empty() ||
                       rates_changed(earlier.reference_rates, node_class.rates);
  finished.published.generation = earlier.published.generation + (changed ? 1 : 0);
  if (changed) return finished;
  finished.reference_rates.kernels = earlier.reference_rates.kernels;
  if (earlier.reference_rates.between_nodes.bytes_per_second > 0) {
    finished.reference_rates.between_nodes = earlier.reference_rates.between_nodes;
  }
  return finished;
}

}  // namespace

std::vector<core::NodeClass> Catalogue::published() const {
  std::vector<core::NodeClass> all;
  all.reserve(classes.size());
  for (const CataloguedClass& each : classes) all.push_back(each.published);
  return all;
}

Catalogue classify(const Measurements& measurements, const Pins& pins, const Catalogue& earlier) {
  const std::vector<Twins> groups = find_twins(measurements);
  std::map<std::string, std::vector<Member>> pinned;
  std::vector<Draft> drafts = draft_classes(groups, pins, pinned);

  // A class that an administrator named keeps its id for as long as any node is pinned to it.
  std::vector<const CataloguedClass*> candidates;
  for (const CataloguedClass& known : earlier.classes) {
    if (has_automatic_name(known.published) || !pinned.contains(known.published.name)) {
      candidates.push_back(&known);
    }
  }
  match_with_earlier(drafts, candidates);
  for (const auto& [name, members] : pinned) add_pinned(drafts, name, members, earlier);
  std::ranges::sort(drafts, NameOrder{}, [](const Draft& draft) { return draft.members.front().twin.name; });

  Catalogue catalogue{.last_id = earlier.last_id};
  for (const Draft& draft : drafts) {
    const auto id =
        draft.earlier != nullptr ? draft.earlier->published.id : core::NodeClassId{++catalogue.last_id};
    catalogue.classes.push_back(finish_class(draft, id, measurements));
  }
  std::ranges::sort(catalogue.classes, {}, [](const CataloguedClass& each) { return each.published.id; });
  for (CataloguedClass& each : catalogue.classes)
    each.published.distinction = distinguish(each, catalogue.classes);
  return catalogue;
}

std::string automatic_name(core::NodeClassId id) {
  return fmt::format("{}{}", kAutomaticPrefix, core::raw(id));
}

void check_pin_name(const std::string& name, const Catalogue& catalogue) {
  const auto is_name_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (name.empty() || name.size() > kMaxNameLength || !std::ranges::all_of(name, is_name_letter)) {
    throw std::invalid_argument(
        fmt::format("a class name is 1 to {} letters, digits, '_' and '-'", kMaxNameLength));
  }
  const bool looks_automatic =
      name.starts_with(kAutomaticPrefix) &&
      name.find_first_not_of("0123456789", kAutomaticPrefix.size()) == std::string::npos;
  const bool exists =
      std::ranges::any_of(catalogue.classes, [&](const auto& known) { return known.published.name == name; });
  if (looks_automatic && !exists) {
    throw std::invalid_argument(fmt::format(
        "there is no {}, and names of that form are given automatically; see `skelcast nodes list`", name));
  }
}

}  // namespace skelcast::clustering
