// Fingerprints a job's input files, so that an input edited in place is not taken for the same job.
// It opens files with the caller's rights, so call it as the job's owner, never as root.
#pragma once

#include <cstddef>
#include <span>

#include "core/digest.hpp"
#include "core/time.hpp"
#include "recognition/recognition.hpp"

namespace skelcast::recognition {

/// A longer file is sampled: its size, and blocks spread evenly from its start to its end.
inline constexpr std::size_t kMaxBytesPerInput = 1024 * 1024;
/// In a directory of implicit inputs: the same limit, the entries looked at, and the levels below it.
inline constexpr std::size_t kMaxBytesPerImplicitInput = 64 * 1024;
inline constexpr std::size_t kMaxDirectoryEntries = 2048;
inline constexpr int kMaxDirectoryDepth = 2;

struct RunSpan {
  core::Instant start;
  core::Instant end;
};

/// Depends on the files' content, not on their times. Missing, unreadable and special files count as absent.
/// Not `known()` when no file was found.
///
/// A job's outputs land among its inputs, and must not make the next run look different. So `candidates`, and
/// files in `directories`, are passed over when they are named like outputs or were last written during one
/// of `runs`: the owner's recent and current jobs in that directory, this one included if it has started.
[[nodiscard]] core::Digest fingerprint_inputs(const InputPaths& inputs, std::span<const RunSpan> runs);

}  // namespace skelcast::recognition
