#include "skeleton/replay/load.hpp"

#include "core/time.hpp"

namespace skelcast::skeleton::replay {
namespace {

struct LoadCounter {
  const skeleton::Skeleton& skeleton;
  Load load;

  void operator()(const skeleton::Compute& compute) {
    load[Demand::cpu_seconds] += core::Seconds(compute.cpu_time).count();
    load[Demand::off_cpu_seconds] += core::Seconds(compute.off_cpu_time).count();
    load[Demand::polls] += static_cast<double>(compute.failed_polls);
  }

  void operator()(const skeleton::Send& send) { count_message(send.bytes); }
  void operator()(const skeleton::Collective& collective) { count_message(collective.bytes); }
  void operator()(const skeleton::Receive& /*counted at its send*/) {}
  void operator()(const skeleton::Wait& /*asks nothing*/) {}

  void operator()(const skeleton::FileAccess& access) {
    const auto bytes = static_cast<double>(access.bytes);
    const bool sync = access.action == skeleton::FileAction::sync;
    const bool direct =
        access.action == skeleton::FileAction::write && skeleton.files[access.file].synchronous;
    load[sync || direct ? Demand::flushed_bytes : Demand::file_bytes] += bytes;
  }

  void count_message(std::uint64_t bytes) {
    load[Demand::operations] += 1;
    load[Demand::bytes] += static_cast<double>(bytes);
  }
};

}  // namespace

void Load::add(const Load& other, double times) {
  for (std::size_t demand = 0; demand < kDemands; ++demand) amounts[demand] += times * other.amounts[demand];
}

Load load_of(const skeleton::Window& window, const skeleton::Skeleton& skeleton) {
  LoadCounter counter{skeleton};
  for (const auto& operations : window.operations) {
    for (const auto& operation : operations) std::visit(counter, operation);
  }
  return counter.load;
}

Load load_of(const skeleton::Skeleton& skeleton) {
  Load total;
  for (const skeleton::Window& window : skeleton.windows) total.add(load_of(window, skeleton), window.weight);
  return total;
}

}  // namespace skelcast::skeleton::replay
