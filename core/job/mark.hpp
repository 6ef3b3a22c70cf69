// Skelcast's token in a job's AdminComment. Users cannot write that field, so the mark is trusted; Slurm
// saves it with the job, so what Skelcast changed can be told from what people changed, and undone.
//
// The token is one word, `skelcast:k=v;k=v`. The rest of the comment belongs to other tools and is kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/digest.hpp"
#include "core/ids.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// job_submit did not take on an `other` job. It bears a mark only while it has a factor of Skelcast's.
enum class JobRole : std::uint8_t { other, user, opted_out };

/// A job's leave to start in the gap before another.
struct Promotion {
  JobId ahead_of{};
  /// The blocked job's planned start, as it was before any promotion disturbed it.
  Instant until;
  Instant since;
  /// That the job outlasts the gap, in thousandths.
  std::uint32_t risk = 0;

  bool operator==(const Promotion&) const = default;
};

struct JobMark {
  JobRole role = JobRole::other;
  /// Anybody may read a mark, so these two are masked with a secret and the salt: see core/job/secret.hpp.
  Digest submit_key;
  /// The script's arguments and the variables that it names, which the daemon cannot read for itself.
  Digest context;
  std::uint64_t salt = 0;
  /// Slurm's record of a job shows neither of these.
  bool signalled = false;
  bool limit_is_default = false;
  /// job_submit put off its start until then, for the daemon to check its inputs and place it.
  Instant deferred_until;

  /// The site factor that Skelcast last set, without NICE_OFFSET. A job whose factor differs from this
  /// has had it set by hand, and is left alone.
  std::int32_t site_factor = 0;
  std::optional<Promotion> promotion;
  /// Set while Skelcast narrows the job with ExcNodeList.
  std::optional<NodeClassId> placed_on;
  /// While narrowed: the user's own ExcNodeList, and the digest of the text that replaced it. A job whose
  /// list has another digest has been updated by its user since, and that wins.
  std::string user_exclusions;
  Digest written_exclusions;
  /// How often it has been narrowed.
  std::uint32_t moves = 0;

  bool operator==(const JobMark&) const = default;

  /// Whether this ExcNodeList is the one that Skelcast wrote.
  [[nodiscard]] bool wrote(std::string_view excluded_nodes) const {
    return placed_on && digest_of(excluded_nodes) == written_exclusions;
  }
  /// Records that the job has its user's own exclusions back.
  void widen();
};

/// The default when the comment has no token. Unknown keys are skipped, so that later releases can add some.
[[nodiscard]] JobMark find_mark(std::string_view admin_comment);

/// The comment with this mark in place of any earlier one. The default mark leaves no token.
[[nodiscard]] std::string with_mark(std::string_view admin_comment, const JobMark& mark);

}  // namespace skelcast::core
