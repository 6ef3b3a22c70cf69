// The keys of the cache's tables. Numbers are big-endian, so LMDB's order of bytes is their order.
//
//   skeletons, contents   id
//   holdings              owner, last used, id, charged bytes, shared     (an index, with empty values)
//   results               skeleton, class, source, ranks
//   links                 user, case, processors, nodes, inputs, stored
//   jobs                  job, user, stored
//   outcomes              ended, user, submitted, job or place among imported equals, stored
//   state                 name
//
// Owners and times are in the keys so that quotas, retention and erasure never decode a record.
#pragma once

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <concepts>
#include <string>
#include <string_view>

#include "core/digest.hpp"
#include "core/ids.hpp"
#include "core/job/outcome.hpp"

namespace skelcast::skeleton_cache {

template <std::unsigned_integral Number>
void append_key_part(std::string& key, Number number) {
  const Number big = boost::endian::native_to_big(number);
  key.append(reinterpret_cast<const char*>(&big), sizeof big);
}

template <class Id>
requires std::is_enum_v<Id>
void append_key_part(std::string& key, Id id) { append_key_part(key, core::raw(id)); }

/// Times before 1970 all sort first.
inline void append_key_part(std::string& key, core::Instant instant) {
  append_key_part(key,
                  static_cast<std::uint64_t>(std::max(instant, core::Instant{}).time_since_epoch().count()));
}

inline void append_key_part(std::string& key, const core::Digest& digest) {
  append_key_part(key, digest.high);
  append_key_part(key, digest.low);
}

[[nodiscard]] std::string make_key(const auto&... parts) {
  std::string key;
  (append_key_part(key, parts), ...);
  return key;
}

[[nodiscard]] inline std::string link_key(const core::JobFeatures& job) {
  return make_key(job.user, job.work.case_key, job.processors, job.nodes, job.work.inputs);
}

/// Takes the parts off a key, from the front. A key that is too short reads as zeros.
class KeyReader {
 public:
  explicit KeyReader(std::string_view key) : rest_(key) {}

  template <std::unsigned_integral Number>
  Number number() {
    Number big = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&big), sizeof big));
    return boost::endian::big_to_native(big);
  }

  core::UserId user() { return core::UserId{number<std::uint32_t>()}; }
  core::JobId job() { return core::JobId{number<std::uint32_t>()}; }
  core::Digest digest() { return {.high = number<std::uint64_t>(), .low = number<std::uint64_t>()}; }
  core::Instant instant() { return core::Instant{std::chrono::seconds(number<std::uint64_t>())}; }

 private:
  std::string_view rest_;
};

/// When a link, job or outcome was written.
[[nodiscard]] inline core::Instant stored_at(std::string_view key) {
  return KeyReader(key.substr(key.size() - std::min(key.size(), sizeof(std::uint64_t)))).instant();
}

[[nodiscard]] inline core::UserId user_of_job_key(std::string_view key) {
  KeyReader reader(key);
  reader.job();
  return reader.user();
}

[[nodiscard]] inline core::UserId user_of_outcome_key(std::string_view key) {
  KeyReader reader(key);
  reader.instant();
  return reader.user();
}

}  // namespace skelcast::skeleton_cache
