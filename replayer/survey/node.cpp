// Kernels are timed in CPU time and scaled by the CPU quota. Wall time would give the same on a quiet node,
// but would also count whatever else happened to run in those few milliseconds.
#include "replayer/survey/node.hpp"

#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <future>
#include <latch>
#include <memory>
#include <string_view>

#include "core/files.hpp"
#include "replayer/cpu_quota.hpp"
#include "replayer/kernels.hpp"

namespace skelcast::replayer::survey {
namespace {

/// For each core: beyond any core's share of cache, and the same everywhere so that rates compare.
constexpr std::size_t kWorkingSetBytes = std::size_t{64} << 20U;
constexpr core::Seconds kEffortPerKernel{0.01};
constexpr int kPasses = 3;

struct Topology {
  std::string xml;
  int cores = 0;
};

Topology discover_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) core::throw_errno("cannot start hwloc");
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(topology,
                                                                                 &hwloc_topology_destroy);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(topology) != 0) core::throw_errno("hwloc cannot discover this node's topology");

  char* xml = nullptr;
  int length = 0;
  if (hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0) != 0) {
    core::throw_errno("hwloc cannot export this node's topology");
  }
  Topology found{xml, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE)};
  hwloc_free_xmlbuffer(topology, xml);
  return found;
}

/// One for each core that both the kernel and Slurm let this job use.
int threads_to_run(int cores) {
  cpu_set_t allowed;
  int threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : cores;
  if (cores > 0) threads = std::min(threads, cores);
  if (const char* text = std::getenv("SLURM_CPUS_ON_NODE")) {
    int granted = threads;
    std::from_chars(text, text + std::string_view(text).size(), granted);
    threads = std::min(threads, granted);
  }
  return std::max(threads, 1);
}

/// The best of a few passes, since interference only ever slows a kernel.
core::KernelRates measure_thread(std::latch& all_ready) {
  std::unique_ptr<Kernels> kernels;
  try {
    kernels = std::make_unique<Kernels>(kWorkingSetBytes);
  } catch (...) {
    all_ready.count_down();
    throw;
  }
  all_ready.arrive_and_wait();

  core::KernelRates best;
  for (int pass = 0; pass < kPasses; ++pass) {
    const core::KernelRates rates = kernels->measure(kEffortPerKernel);
    for (const core::Kernel kernel : core::kKernels) best[kernel] = std::max(best[kernel], rates[kernel]);
  }
  return best;
}

core::KernelRates measure_kernels(int threads) {
  std::latch all_ready(threads);
  std::vector<std::future<core::KernelRates>> running;
  running.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
    running.push_back(std::async(std::launch::async, measure_thread, std::ref(all_ready)));
  }

  core::KernelRates mean;
  if (const auto quota = find_cpu_quota()) mean.cpu_share = std::min(1.0, quota->cores / threads);
  for (auto& thread : running) {
    const core::KernelRates rates = thread.get();
    for (const core::Kernel kernel : core::kKernels) mean[kernel] += rates[kernel] * mean.cpu_share / threads;
  }
  return mean;
}

}  // namespace

core::SurveyReport measure_node() {
  Topology topology = discover_topology();
  return {.topology = std::move(topology.xml), .kernels = measure_kernels(threads_to_run(topology.cores))};
}

}  // namespace skelcast::replayer::survey
