#include "skeleton/matching/load_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "skeleton/limits.hpp"
#include "skeleton/matching/pack_calls.hpp"

namespace skelcast::skeleton::matching {
namespace {

/// Stays far from overflow however many ranks add to it.
void add_time(Duration& total, Duration part) {
  total = std::min(total + std::clamp(part, Duration(0), limits::kRunTime), Duration::max() / 2);
}

/// The start of each of at least 16 equal parts of the spans, `share` of its length.
std::vector<Span> thin(const std::vector<Span>& spans, double share) {
  constexpr std::size_t kFewestParts = 16;
  const auto parts = static_cast<std::int64_t>((kFewestParts + spans.size() - 1) / spans.size());
  std::vector<Span> thinned;
  for (const Span& span : spans) {
    const Duration part = span.length() / parts;
    for (std::int64_t index = 0; index < parts; ++index) {
      const Duration begin = span.begin + index * part;
      thinned.push_back({begin, begin + std::chrono::round<Duration>(part * share)});
    }
  }
  return thinned;
}

class RunLoader {
 public:
  RunLoader(Rank ranks, std::size_t most_calls) : most_calls_(most_calls) {
    if (ranks < 1 || ranks > limits::kRanks) {
      throw std::runtime_error(
          fmt::format("the trace has {} ranks, and a skeleton holds 1 to {}", ranks, limits::kRanks));
    }
    run_.ranks.reserve(static_cast<std::size_t>(ranks));
    std::vector<Rank>& world = run_.communicators.emplace_back().members;
    world.resize(static_cast<std::size_t>(ranks));
    std::iota(world.begin(), world.end(), 0);
    communicators_.emplace(trace::CommunicatorId::world, 0);
  }

  void add(const trace::RankTrace& traced) {
    const Rank rank = run_.size();
    if (traced.header.rank != rank || traced.header.ranks != std::ssize(run_.communicators.front().members)) {
      throw std::runtime_error(fmt::format("the trace of rank {} belongs to another launch", rank));
    }
    add_communicators(traced);

    Process& process = run_.ranks.emplace_back();
    process.header = traced.header;
    process.header.threads =
        std::clamp(traced.header.threads, 1, static_cast<std::int32_t>(limits::kThreads));
    CallPacker packer(process, origin_of(traced.header), communicators_);
    process.lifetime.begin = packer.since_origin(traced.header.init_end);
    process.lifetime.end = std::max(process.lifetime.begin, packer.since_origin(traced.header.end));
    for (const trace::TimeRange& range : traced.kept) {
      const Duration earliest = process.kept.empty() ? process.lifetime.begin : process.kept.back().end;
      const Span span{std::max(earliest, packer.since_origin(range.begin)), packer.since_origin(range.end)};
      if (span.length() > Duration(0)) process.kept.push_back(span);
    }
    add_calls(traced, process, packer);
    add_examples(traced, packer);
    add_totals(traced.totals, process.lifetime);
  }

  Run finish() && { return std::move(run_); }

 private:
  /// Ranks on one host share a clock, and so an origin. Between hosts, MPI_Init's return is the first guess.
  trace::Time origin_of(const trace::Header& header) {
    const trace::Time origin = origins_.try_emplace(header.host, header.init_end).first->second;
    const auto apart = std::chrono::floor<std::chrono::milliseconds>(header.init_end) -
                       std::chrono::floor<std::chrono::milliseconds>(origin);
    constexpr std::chrono::milliseconds kSameClock{20};
    return std::chrono::abs(apart) <= kSameClock ? origin : header.init_end;
  }

  void add_communicators(const trace::RankTrace& traced) {
    for (const trace::Communicator& communicator : traced.communicators) {
      if (communicators_.contains(communicator.id)) continue;
      std::vector<Rank> sorted = communicator.members;
      std::ranges::sort(sorted);
      members_ += sorted.size();
      if (sorted.empty() || sorted.front() < 0 || sorted.back() >= traced.header.ranks ||
          std::ranges::adjacent_find(sorted) != sorted.end()) {
        throw std::runtime_error(fmt::format(
            "the trace of rank {} is damaged: a communicator is not a set of ranks", traced.header.rank));
      }
      if (members_ > limits::kListEntries) {
        throw std::runtime_error(
            fmt::format("the trace's communicators have over {} members in all", limits::kListEntries));
      }
      communicators_.emplace(communicator.id, static_cast<std::uint32_t>(run_.communicators.size()));
      run_.communicators.push_back({communicator.members});
    }
  }

  void add_calls(const trace::RankTrace& traced, Process& process, CallPacker& packer) {
    // Rank 0 sets the thinning for all, as ranks must keep the same stretches.
    const double expected = static_cast<double>(traced.events.size()) * traced.header.ranks;
    if (traced.header.rank == 0 && expected > static_cast<double>(most_calls_) && !process.kept.empty()) {
      thinned_ = thin(process.kept, static_cast<double>(most_calls_) / expected);
    }
    if (thinned_.empty()) process.calls.reserve(traced.events.size());
    if (!thinned_.empty()) process.kept = intersect(process.kept, thinned_);

    auto span = process.kept.begin();
    Duration previous_end = process.lifetime.begin;
    for (const trace::Event& event : traced.events) {
      while (span != process.kept.end() && span->end < previous_end) ++span;
      previous_end = packer.since_origin(event.end);
      if (thinned_.empty() || (span != process.kept.end() && previous_end >= span->begin)) {
        packer.append(event);
      } else if (event.bytes >= trace::kHeavyBytes) {
        add_example(event, packer);
      }
    }
    process.calls.shrink_to_fit();
    loaded_calls_ += process.calls.size();
    constexpr std::size_t kTolerance = 4;
    if (loaded_calls_ > kTolerance * std::max(most_calls_, kMostLoadedCalls)) {
      throw std::runtime_error(
          fmt::format("the traces up to rank {} hold {} events, which is too many to build from",
                      traced.header.rank, loaded_calls_));
    }
  }

  /// Keeps the rank's first example of each size class.
  void add_example(const trace::Event& event, CallPacker& packer) {
    auto& examples = run_.heavy_examples[{event.operation, trace::size_class_of(event.bytes)}];
    const Rank rank = run_.size() - 1;
    if (examples.empty() || examples.back().first != rank) examples.emplace_back(rank, packer.pack(event));
  }

  void add_examples(const trace::RankTrace& traced, CallPacker& packer) {
    // The last is the likeliest to be typical: the first also paid for connections and fresh pages.
    std::for_each(traced.heavy_examples.rbegin(), traced.heavy_examples.rend(),
                  [&](const trace::Event& event) { add_example(event, packer); });
  }

  void add_totals(const trace::Totals& traced, Span lifetime) {
    Totals& totals = run_.totals;
    if (run_.size() == 1) totals.calls = traced.calls;
    if (run_.size() == 1) run_.course = traced.course;
    for (const auto& [name, count] : traced.unmodelled_calls) run_.unmodelled_calls[name] += count;

    const Duration communication = std::clamp(traced.activity.communication, Duration(0), lifetime.length());
    const Duration file_io = std::clamp(traced.activity.file_io, Duration(0), lifetime.length());
    add_time(totals.communication_time, communication);
    add_time(totals.io_time, file_io);
    add_time(totals.compute_time, lifetime.length() - communication - file_io);
    totals.message_bytes += traced.activity.sent_bytes;
    totals.collective_bytes += traced.activity.collective_bytes;
    totals.read_bytes += traced.activity.read_bytes;
    totals.written_bytes += traced.activity.written_bytes;
    for (const trace::SizeClassTotal& size_class : traced.size_classes) {
      const trace::Operation operation = size_class.operation;
      ClassTotal& total = run_.size_classes[{operation, size_class.size_class}];
      total.count += static_cast<double>(size_class.count);
      total.bytes += static_cast<double>(size_class.bytes);
      if (operation == trace::Operation::send) totals.messages += size_class.count;
      if (operation == trace::Operation::file_sync) totals.syncs += size_class.count;
      if (operation >= trace::Operation::barrier && !trace::is_file_operation(operation)) {
        totals.collectives += size_class.count;
      }
    }
  }

  Run run_;
  std::size_t most_calls_;
  std::size_t loaded_calls_ = 0;
  std::size_t members_ = 0;
  std::vector<Span> thinned_;
  CommunicatorIndices communicators_;
  std::map<std::string, trace::Time> origins_;
};

}  // namespace

Run load_run(const RankReader& read, std::size_t most_calls) {
  trace::RankTrace traced = read(0);
  const Rank ranks = traced.header.ranks;
  RunLoader loader(ranks, most_calls);
  loader.add(std::exchange(traced, {}));
  for (Rank rank = 1; rank < ranks; ++rank) loader.add(read(rank));
  return std::move(loader).finish();
}

}  // namespace skelcast::skeleton::matching
