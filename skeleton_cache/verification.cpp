#include "skeleton_cache/verification.hpp"

#include <fmt/format.h>

#include "skeleton_cache/keys.hpp"
#include "skeleton_cache/records.hpp"

namespace skelcast::skeleton_cache {
namespace {

class Inspector {
 public:
  explicit Inspector(const Tables& tables) : tables_(tables) {}

  Inspection run() && {
    const TableSet& named = tables_.named;
    check_skeletons();
    check_holdings();
    check_belongs_to_skeleton(named.contents, "contents");
    check_belongs_to_skeleton(named.results, "a result");
    check_records<ClassResult>(named.results, "result");
    check_records<WorkLink>(named.links, "link");
    check_records<core::JobRecord>(named.jobs, "job");
    check_records<Outcomes>(named.outcomes, "outcome");
    check_records<State>(named.state, "state");
    return std::move(inspection_);
  }

 private:
  template <class Value>
  void check_records(lmdb::Table table, std::string_view noun) {
    tables_.scan(table, "", [&](std::string_view key, std::string_view value) {
      ++inspection_.records;
      if (decode_if_sound<Value>(value)) return;
      const std::vector<unsigned char> octets(key.begin(), key.end());
      note(table, key, fmt::format("{} {:02x} is damaged", noun, fmt::join(octets, "")));
    });
  }

  void check_skeletons() {
    tables_.scan(tables_.named.skeletons, "", [&](std::string_view key, std::string_view value) {
      ++inspection_.records;
      const core::Digest id = KeyReader(key).digest();
      if (const auto fault = fault_of_skeleton(id, decode_if_sound<SkeletonEntry>(value))) {
        note(tables_.named.skeletons, key, fmt::format("skeleton {} {}", id.hex(), *fault), id);
      }
    });
  }

  [[nodiscard]] std::optional<std::string_view> fault_of_skeleton(
      const core::Digest& id, const std::optional<SkeletonEntry>& entry) const {
    if (!entry || entry->id != id) return "has a damaged entry";
    const auto contents = tables_.get(tables_.named.contents, make_key(id));
    if (!contents) return "has no contents";
    if (core::digest_of(*contents) != entry->checksum) return "has damaged contents";
    if (!tables_.get(tables_.named.holdings, Holding::of(*entry).key())) return "is not in its owner's index";
    return std::nullopt;
  }

  void check_holdings() {
    for (const Holding& holding : tables_.holdings()) {
      if (tables_.get(tables_.named.skeletons, make_key(holding.id))) continue;
      note(tables_.named.holdings, holding.key(),
           fmt::format("skeleton {} is gone, but is in its owner's index", holding.id.hex()));
    }
  }

  void check_belongs_to_skeleton(lmdb::Table table, std::string_view noun) {
    tables_.scan(table, "", [&](std::string_view key, std::string_view) {
      const core::Digest id = KeyReader(key).digest();
      if (tables_.get(tables_.named.skeletons, make_key(id))) return;
      note(table, key, fmt::format("skeleton {} is gone, but has {}", id.hex(), noun));
    });
  }

  void note(lmdb::Table table, std::string_view key, std::string description,
            std::optional<core::Digest> skeleton = std::nullopt) {
    inspection_.faults.push_back({std::move(description), table, std::string(key), skeleton});
  }

  const Tables& tables_;
  Inspection inspection_;
};

}  // namespace

Inspection inspect_tables(const Tables& tables) { return Inspector(tables).run(); }

}  // namespace skelcast::skeleton_cache
