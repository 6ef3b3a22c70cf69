// The cache's values as versioned, checksummed bytes. records.fbs is the schema.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/format_error.hpp"
#include "core/job/record.hpp"
#include "skeleton_cache/entries.hpp"

namespace skelcast::skeleton_cache {

/// Covers the records, and the tables and keys that hold them.
inline constexpr std::uint32_t kCacheFormatVersion = 2;

/// Bytes that another part has encoded for itself.
struct State {
  std::string bytes;
};

using Outcomes = std::vector<core::Outcome>;

[[nodiscard]] std::string encode(const SkeletonEntry& entry);
[[nodiscard]] std::string encode(const ClassResult& result);
[[nodiscard]] std::string encode(const WorkLink& link);
[[nodiscard]] std::string encode(const core::JobRecord& record);
[[nodiscard]] std::string encode(std::span<const core::Outcome> outcomes);
[[nodiscard]] std::string encode(const State& state);

/// Each throws core::FormatError.
void decode(std::string_view bytes, SkeletonEntry& entry);
void decode(std::string_view bytes, ClassResult& result);
void decode(std::string_view bytes, WorkLink& link);
void decode(std::string_view bytes, core::JobRecord& record);
void decode(std::string_view bytes, Outcomes& outcomes);
void decode(std::string_view bytes, State& state);

/// One damaged record must not stop the daemon: it reads as absent, and `cache verify` reports it.
template <class Value>
[[nodiscard]] std::optional<Value> decode_if_sound(std::optional<std::string_view> bytes) {
  if (!bytes) return std::nullopt;
  try {
    Value value;
    decode(*bytes, value);
    return value;
  } catch (const core::FormatError&) {
    return std::nullopt;
  }
}

}  // namespace skelcast::skeleton_cache
