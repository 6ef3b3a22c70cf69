// Each end in turn sends messages that the other acknowledges, and the worse direction counts. A ping-pong
// would let a shaped link recover while the reply travels, and so overstate it.
#include "replayer/survey/links.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/this_process.hpp"

namespace skelcast::replayer::survey {
namespace {

constexpr int kLargeBytes = 2 << 20;
constexpr int kDataTag = 1;
constexpr int kStopTag = 2;

/// At least `fewest` times, then until either of the others is reached.
struct Repeats {
  std::size_t fewest;
  std::size_t most;
  double seconds;
};

constexpr Repeats kSmallRepeats{10, 300, 0.03};
constexpr Repeats kLargeRepeats{3, 40, 0.08};
constexpr Repeats kRestedRepeats{2, 4, 0.05};

/// A link that passes the large message faster than this has no burst worth modelling.
constexpr double kShapedLinkSeconds = 0.004;

class Sender {
 public:
  Sender(int peer, std::vector<char>& buffer) : peer_(peer), buffer_(buffer) {}

  core::LinkRates measure() {
    exchange(1);  // Connects.
    const double first_round_trip = typical_time(1, kSmallRepeats, 0);
    exchange(kLargeBytes / 4);  // Spends the burst that the link saved up during the small messages.
    const double steady = typical_time(kLargeBytes, kLargeRepeats, 0);
    // A second look, since one disturbance can outlast all the small messages.
    const double round_trip = std::min(first_round_trip, typical_time(1, kSmallRepeats, 0));
    core::LinkRates rates{.latency = core::Seconds{round_trip / 2},
                          .bytes_per_second = kLargeBytes / std::max(steady - round_trip, steady / 2)};
    if (steady > kShapedLinkSeconds) {
      const double rested = typical_time(kLargeBytes, kRestedRepeats, steady / 4);
      rates.burst_bytes = std::max(0.0, steady - rested) * rates.bytes_per_second;
    }
    MPI_Send(nullptr, 0, MPI_BYTE, peer_, kStopTag, MPI_COMM_WORLD);
    return rates;
  }

 private:
  double exchange(int bytes) {
    const double start = MPI_Wtime();
    MPI_Send(buffer_.data(), bytes, MPI_BYTE, peer_, kDataTag, MPI_COMM_WORLD);
    MPI_Recv(nullptr, 0, MPI_BYTE, peer_, kDataTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Wtime() - start;
  }

  /// The lower quartile: stalls only add time, and the very best may be a fluke.
  double typical_time(int bytes, const Repeats& repeats, double rest_seconds) {
    std::vector<double> times;
    const double deadline = MPI_Wtime() + repeats.seconds;
    while (times.size() < repeats.fewest || (times.size() < repeats.most && MPI_Wtime() < deadline)) {
      std::this_thread::sleep_for(core::Seconds{rest_seconds});
      times.push_back(exchange(bytes));
    }
    std::ranges::sort(times);
    return times[times.size() / 4];
  }

  int peer_;
  std::vector<char>& buffer_;
};

void acknowledge_until_stopped(int peer, std::vector<char>& buffer) {
  for (;;) {
    MPI_Status status;
    MPI_Recv(buffer.data(), kLargeBytes, MPI_BYTE, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_TAG == kStopTag) return;
    MPI_Send(nullptr, 0, MPI_BYTE, peer, kDataTag, MPI_COMM_WORLD);
  }
}

/// A rank that spun here would disturb a pair that shares its node.
void sleep_at_barrier() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  int done = 0;
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds{4});
  }
}

/// By rank: Slurm's name for the node, which need not be its host name.
std::vector<std::string> gather_node_names() {
  using Name = std::array<char, 256>;
  Name own{};
  if (const char* name = std::getenv("SLURMD_NODENAME")) {
    std::string_view(name).copy(own.data(), own.size() - 1);
  } else {
    core::host_name().copy(own.data(), own.size() - 1);
  }
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<Name> all(ranks);
  MPI_Allgather(own.data(), sizeof(Name), MPI_CHAR, all.data(), sizeof(Name), MPI_CHAR, MPI_COMM_WORLD);

  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Name& name : all) names.emplace_back(name.data());
  return names;
}

int rank_on(const std::vector<std::string>& names, const std::string& node, int other_than) {
  for (int rank = 0; rank < std::ssize(names); ++rank) {
    if (names[rank] == node && rank != other_than) return rank;
  }
  throw std::runtime_error(fmt::format("too few ranks run on {}; launch two on each node named", node));
}

core::LinkRates measure_pair(int rank, int one, int other, std::vector<char>& buffer) {
  std::array<double, 3> worst{};  // Latency, seconds a byte, and the burst as seconds of the link's time.
  for (const auto& [sender, receiver] : {std::pair{one, other}, std::pair{other, one}}) {
    if (rank == receiver) acknowledge_until_stopped(sender, buffer);
    if (rank != sender) continue;
    const core::LinkRates rates = Sender(receiver, buffer).measure();
    worst = {rates.latency.count(), 1 / rates.bytes_per_second, rates.burst_bytes / rates.bytes_per_second};
  }
  sleep_at_barrier();
  MPI_Allreduce(MPI_IN_PLACE, worst.data(), worst.size(), MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  const auto [latency, seconds_per_byte, burst_seconds] = worst;
  return {core::Seconds{latency}, 1 / seconds_per_byte, burst_seconds / seconds_per_byte};
}

}  // namespace

std::optional<core::SurveyReport> measure_links(std::span<const std::string> ends) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::vector<std::string> names = gather_node_names();
  std::vector<char> buffer(kLargeBytes);

  core::SurveyReport report;
  for (std::size_t end = 0; end + 1 < ends.size(); end += 2) {
    const int one = rank_on(names, ends[end], MPI_PROC_NULL);
    const int other = rank_on(names, ends[end + 1], one);
    report.links.push_back({ends[end], ends[end + 1], measure_pair(rank, one, other, buffer)});
  }
  if (rank != 0) return std::nullopt;
  return report;
}

}  // namespace skelcast::replayer::survey
