// Reads every record, checks its checksum, and checks that the tables agree with each other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skeleton_cache/tables.hpp"

namespace skelcast::skeleton_cache {

struct Fault {
  std::string description;
  /// Erasing this key, and the skeleton if there is one, mends it.
  lmdb::Table table;
  std::string key;
  std::optional<core::Digest> skeleton;
};

struct Inspection {
  std::uint64_t records = 0;
  std::vector<Fault> faults;
};

[[nodiscard]] Inspection inspect_tables(const Tables& tables);

}  // namespace skelcast::skeleton_cache
