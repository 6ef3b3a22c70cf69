// Any bytes either read as a job log that can be simulated, or are refused with a message.
#include "simulator/log/job_log.hpp"

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "simulator/catalogue.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace simulator = skelcast::simulator;
  try {
    const simulator::JobLog log = simulator::parse_job_log({reinterpret_cast<const char*>(data), size});
    const auto workload = simulator::prepare_workload(log);
    if (simulator::policy_named("skelcast").run(workload).mean_wait.count() < 0) __builtin_trap();
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
