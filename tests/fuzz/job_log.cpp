// Any bytes either read as a job log that can be simulated, or are refused with a message.
#include "scheduling/log/job_log.hpp"

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "scheduling/simulator/catalogue.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace scheduling = skelcast::scheduling;
  try {
    const scheduling::JobLog log = scheduling::parse_job_log({reinterpret_cast<const char*>(data), size});
    const auto workload = scheduling::simulator::prepare_workload(log);
    if (scheduling::simulator::policy_named("skelcast").run(workload).mean_wait.count() < 0) __builtin_trap();
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
