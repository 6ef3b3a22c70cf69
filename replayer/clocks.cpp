#include "replayer/clocks.hpp"

#include <fstream>

#include "core/this_process.hpp"

namespace skelcast::replayer {

std::chrono::nanoseconds thread_cpu_time() { return core::read_clock(CLOCK_THREAD_CPUTIME_ID); }

std::chrono::nanoseconds process_cpu_time() { return core::read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::chrono::nanoseconds run_queue_time() {
  std::chrono::nanoseconds::rep running = 0;
  std::chrono::nanoseconds::rep queued = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running >> queued;
  return std::chrono::nanoseconds(queued);
}

}  // namespace skelcast::replayer
