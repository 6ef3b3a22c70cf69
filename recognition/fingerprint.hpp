// Fingerprints a job's input files, so that an input edited in place is not taken for the same job.
// It opens files with the caller's rights, so call it as the job's owner, never as root.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>

#include "core/digest.hpp"
#include "core/job/seen_files.hpp"
#include "core/time.hpp"
#include "recognition/recognition.hpp"

namespace skelcast::recognition {

/// A longer file is sampled: its size, and blocks spread evenly from its start to its end.
inline constexpr std::size_t kMaxBytesPerInput = 1024 * 1024;
/// In a directory of implicit inputs: the same limit, the entries looked at, and the levels below it.
inline constexpr std::size_t kMaxBytesPerImplicitInput = 64 * 1024;
inline constexpr std::size_t kMaxDirectoryEntries = 2048;
inline constexpr int kMaxDirectoryDepth = 2;
/// The words of text inputs that are tried as names of further inputs.
inline constexpr std::size_t kMaxIncludedNames = 2048;
inline constexpr std::size_t kMaxMeasures = 64;

struct RunSpan {
  core::Instant start;
  core::Instant end;
  /// A run of the very submission whose inputs are being fingerprinted.
  bool same_submission = false;
  /// Only its end shows whether a file that it read was edited meanwhile.
  bool is_under_way = false;
};

/// What the runs of one script, at any size, were seen to do.
struct KnownFiles {
  /// With the start of the first run that read each.
  std::map<core::FileName, core::Instant> read;
  std::set<core::FileName> written;
};

struct Fingerprint {
  /// Of the files' content, not of their times. Not `known()` when no file was found.
  core::Digest digest;
  /// False when an input could not be read, or the script does not tell where it is.
  bool complete = true;
  /// When any of those files was last written.
  core::Instant edited;
  /// The latest edit that the digest may miss: of an input that is only sampled, or of another file beside
  /// the inputs, which a program may read under a name that no text shows. Now, when there are too many to
  /// look at.
  core::Instant neighbours_edited;
  std::vector<std::string> files;
  /// `digest` without the numbers in small text inputs, and without the content of large or binary ones.
  core::Digest shape;
  /// What `shape` leaves out, for scaling models: `size1`, `number1` and so on, at most `kMaxMeasures`.
  /// Equal shapes give equal names.
  std::vector<core::Parameter> measures;
  /// See deadlines.hpp.
  std::vector<core::Seconds> deadlines;
};

/// A file that a text input names, as a deck does those that it includes, is an input too.
///
/// A job's outputs land among its inputs, and must not make the next run look different. So `candidates`, and
/// files in `directories`, are passed over when they are named like outputs or were last written during one
/// of `runs`: the owner's recent and current jobs in that directory, this one included if it has started.
///
/// Any other file that is `known` to be read counts from its first edit since. Until then the runs before and
/// after it became known are the same work.
[[nodiscard]] Fingerprint fingerprint_inputs(const InputPaths& inputs, std::span<const RunSpan> runs,
                                             const KnownFiles& known = {});

}  // namespace skelcast::recognition
