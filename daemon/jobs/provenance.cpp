#include "daemon/jobs/provenance.hpp"

namespace skelcast::daemon {

skeleton_cache::SkeletonEntry traced_at(const scheduling::NodeSet& held, const scheduling::NodeMap& nodes) {
  scheduling::NodeSet typical = nodes.none();
  for (const scheduling::MappedClass& mapped : nodes.classes()) typical |= mapped.members - mapped.outliers;
  if (held.none() || !held.is_subset_of(typical)) return {};

  skeleton_cache::SkeletonEntry entry;
  if (const scheduling::MappedClass* mapped = nodes.class_of(held)) {
    entry.traced_on = mapped->description.id;
  } else {
    entry.traced_across = nodes.classes_among(held);
  }
  entry.traced_generation = where_traced(entry, nodes).value().generation;
  return entry;
}

std::optional<core::NodeClass> where_traced(const skeleton_cache::SkeletonEntry& skeleton,
                                            const scheduling::NodeMap& nodes) {
  const scheduling::MappedClass* mapped = nodes.find(skeleton.traced_on);
  auto place = mapped != nullptr ? mapped->description : nodes.across(skeleton.traced_across);
  if (place && skeleton.traced_generation.value_or(place->generation) != place->generation)
    return std::nullopt;
  return place;
}

}  // namespace skelcast::daemon
