// The trace's vocabulary, which the whole tracer speaks.
#pragma once

#include <cstdint>

#include "trace/trace.hpp"

namespace skelcast::tracer {

using trace::CommunicatorId;
using trace::Duration;
using trace::Operation;
using trace::Rank;
using trace::RequestId;
using trace::Time;

/// An MPI library's communicator, request, message or file, as an opaque number.
enum class Handle : std::uintptr_t { none = 0 };

/// Hashes two numbers into one, the same way on every rank (the finaliser of SplitMix64).
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  std::uint64_t bits = seed * 0xd1342543de82ef95U + value + 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

}  // namespace skelcast::tracer
