// Skelcast's token in a job's AdminComment. Users cannot write that field, so the mark is trusted; Slurm
// saves it with the job, so what Skelcast changed can be told from what people changed, and undone, even
// for a job that the daemon never saw.
//
// The token is one word, `skelcast:k=v;k=v`. The rest of the comment belongs to other tools and is kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/digest.hpp"
#include "core/ids.hpp"

namespace skelcast::core {

enum class JobRole : std::uint8_t { user, opted_out, probe, survey };

struct JobMark {
  JobRole role = JobRole::user;
  Digest submit_key;
  /// The script's arguments and the variables that it names, which the daemon cannot read for itself.
  Digest context;
  /// The job asked for --signal, which Slurm does not tell the daemon either.
  bool signalled = false;
  /// The site factor that Skelcast last set, without NICE_OFFSET. A job whose factor differs from this
  /// has had it set by hand, and is left alone.
  std::int32_t site_factor = 0;
  bool promoted = false;
  /// Set while Skelcast narrows the job with ExcNodeList.
  std::optional<NodeClassId> placed_on;
  /// While narrowed: the user's own ExcNodeList, and the digest of the text that replaced it. A job whose
  /// list has another digest has been updated by its user since, and that wins.
  std::string user_exclusions;
  Digest written_exclusions;

  bool operator==(const JobMark&) const = default;
};

/// Nothing when the comment has no token. Unknown keys are skipped, so that later releases can add some.
[[nodiscard]] std::optional<JobMark> find_mark(std::string_view admin_comment);

/// The comment with this mark in place of any earlier one.
[[nodiscard]] std::string with_mark(std::string_view admin_comment, const JobMark& mark);

[[nodiscard]] std::string without_mark(std::string_view admin_comment);

}  // namespace skelcast::core
