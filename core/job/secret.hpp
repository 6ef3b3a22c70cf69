// Keeps a job's digests from those who can see the job. In plain, they would confirm a guess at a script's
// arguments or variables. Only the daemon and slurmctld know the secret.
#pragma once

#include <string>

#include "core/job/mark.hpp"

namespace skelcast::core {

/// Masks the mark's digests, or unmasks them again. A mark without salt has them in plain.
[[nodiscard]] JobMark toggle_mask(JobMark mark, const Digest& secret);

/// The part of the name of a job's trace directory that nobody else can guess, and so take first.
[[nodiscard]] std::string trace_token(const JobMark& mark, const Digest& secret);

/// From the kernel's generator.
[[nodiscard]] Digest random_digest();

}  // namespace skelcast::core
