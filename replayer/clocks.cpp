#include "replayer/clocks.hpp"

#include <ctime>
#include <fstream>

namespace skelcast::replayer {
namespace {

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

std::chrono::nanoseconds thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

std::chrono::nanoseconds process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::chrono::nanoseconds run_queue_time() {
  std::chrono::nanoseconds::rep running = 0;
  std::chrono::nanoseconds::rep queued = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running >> queued;
  return std::chrono::nanoseconds(queued);
}

}  // namespace skelcast::replayer
