#include "skeleton_cache/migration.hpp"

#include <map>

#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/records.hpp"

namespace skelcast::skeleton_cache {

void migrate_from_version_1(lmdb::Transaction& transaction, const TableSet& tables) {
  std::map<std::string, WorkLink> links;
  transaction.scan(tables.links, "", [&](std::string_view key, std::string_view value) {
    if (auto link = decode_if_sound<WorkLink>(value)) links.emplace(key, std::move(*link));
  });
  for (auto& [key, link] : links) {
    for (const core::Digest& id : link.skeletons) {
      const auto entry = decode_if_sound<SkeletonEntry>(transaction.get(tables.skeletons, make_key(id)));
      if (!entry) continue;
      // On the class where it was traced, a launch is predicted to take what it took, start-up included.
      core::Seconds start_up{0};
      transaction.scan(tables.results, make_key(id), [&](std::string_view, std::string_view value) {
        const auto result = decode_if_sound<ClassResult>(value);
        if (result && result->runtime && result->node_class == entry->traced_on &&
            result->ranks == entry->summary.ranks)
          start_up = std::max(result->runtime->median - entry->summary.traced, core::Seconds{0});
      });
      link.outside.front().node_class = entry->traced_on;
      link.outside.front().time = std::max(link.outside.front().time - start_up, core::Seconds{0});
    }
    transaction.erase(tables.links, key);
    transaction.put(tables.links, link_key(link.features) + make_key(stored_at(key)), encode(link));
  }
}

}  // namespace skelcast::skeleton_cache
