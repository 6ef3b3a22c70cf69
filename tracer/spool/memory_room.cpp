#include "tracer/spool/memory_room.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "tracer/spool/process.hpp"

namespace skelcast::tracer {
namespace {

constexpr std::uint64_t kNoMemoryLimit = std::numeric_limits<std::uint64_t>::max();

/// Zero when it is not set.
std::uint64_t number_from(const char* variable) {
  const char* text = secure_getenv(variable);
  return text == nullptr ? 0 : std::max<std::int64_t>(number_in(text, 0), 0);
}

std::uint64_t ranks_on_node(int ranks) {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    if (const std::uint64_t told = number_from(name)) return told;
  }
  const std::uint64_t nodes = std::max<std::uint64_t>(number_from("SLURM_STEP_NUM_NODES"), 1);
  return (ranks + nodes - 1) / nodes;
}

/// Slurm may enforce this by polling, with no cgroup to show it.
std::uint64_t slurm_limit(std::uint64_t local_ranks) {
  const std::uint64_t cpus = std::max(number_from("SLURM_CPUS_ON_NODE"), local_ranks);
  std::uint64_t mebibytes = number_from("SLURM_MEM_PER_NODE");
  if (mebibytes == 0) mebibytes = number_from("SLURM_MEM_PER_CPU") * cpus;
  return mebibytes == 0 ? kNoMemoryLimit : mebibytes << 20U;
}

std::uint64_t least_limit_above(std::string group, const std::string& mount, const char* file) {
  std::uint64_t least = kNoMemoryLimit;
  for (;; group.resize(group.rfind('/'))) {
    const std::int64_t limit = number_in(read_if_offered(mount + group + "/" + file), 0);
    if (limit > 0) least = std::min<std::uint64_t>(least, limit);
    if (!group.starts_with('/')) return least;
  }
}

std::uint64_t cgroup_limit() {
  const std::string groups = "\n" + read_if_offered("/proc/self/cgroup");
  const auto group_after = [&groups](std::string_view label) {
    const std::size_t found = groups.find(label);
    if (found == std::string::npos) return std::string{};
    const std::size_t start = found + label.size();
    return groups.substr(start, groups.find('\n', start) - start);
  };
  return std::min(
      least_limit_above(group_after("\n0::"), "/sys/fs/cgroup", "memory.max"),
      least_limit_above(group_after(":memory:"), "/sys/fs/cgroup/memory", "memory.limit_in_bytes"));
}

std::uint64_t process_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : kNoMemoryLimit;
}

}  // namespace

std::uint64_t memory_room(int ranks) {
  enum Use : int { address_space = 0, resident = 1, data = 5 };
  const std::string pages_used = read_if_offered("/proc/self/statm");
  const auto left_under = [&pages_used](std::uint64_t limit, Use use) {
    return limit - std::min<std::uint64_t>(limit, number_in(pages_used, use) * getpagesize());
  };
  const std::uint64_t sharing = ranks_on_node(ranks);
  return std::min({left_under(process_limit(RLIMIT_AS), address_space),
                   left_under(process_limit(RLIMIT_DATA), data),
                   left_under(std::min(cgroup_limit(), slurm_limit(sharing)) / sharing, resident)});
}

}  // namespace skelcast::tracer
