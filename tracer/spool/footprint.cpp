#include "tracer/spool/footprint.hpp"

#include <algorithm>

#include "tracer/recorder/event_store.hpp"

namespace skelcast::tracer {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

/// With the heavy examples.
std::size_t store_bytes(std::size_t budget) { return (budget + budget / 8) * sizeof(Entry); }

}  // namespace

std::size_t default_budget(int ranks) {
  constexpr std::size_t kPerRank = std::size_t{40} << 10U;
  constexpr std::size_t kPerLaunch = std::size_t{8} << 20U;
  return std::clamp(kPerLaunch / static_cast<std::size_t>(ranks), EventStore::kMinCapacity, kPerRank);
}

std::optional<std::size_t> budget_within(std::uint64_t room, int ranks, std::size_t thread_local_bytes) {
  // What the program will allocate cannot be known yet, so the tracer takes only what it is unlikely to miss.
  constexpr std::uint64_t kRoomPerByteTaken = 50;
  constexpr std::uint64_t kMostTaken = 8 * kMebibyte;
  // Its code, its tables and the buffers of a flush, in an ordinary run.
  constexpr std::size_t kBesideStore = 5 * kMebibyte / 2;

  const std::uint64_t allowed = std::min(room / kRoomPerByteTaken, kMostTaken);
  // Halving lets ranks whose room differs a little agree on the budget, and so on their anchors.
  for (std::size_t budget = default_budget(ranks); budget >= EventStore::kMinCapacity; budget /= 2) {
    if (kBesideStore + thread_local_bytes + store_bytes(budget) <= allowed) return budget;
  }
  return std::nullopt;
}

std::size_t heap_bytes_for(std::size_t budget) {
  constexpr std::size_t kTablesAndBuffers = 15 * kMebibyte / 4;
  return store_bytes(budget) + kTablesAndBuffers;
}

}  // namespace skelcast::tracer
