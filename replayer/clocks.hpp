// The clocks that tell running from waiting for a CPU.
#pragma once

#include <chrono>

namespace skelcast::replayer {

[[nodiscard]] std::chrono::nanoseconds thread_cpu_time();

[[nodiscard]] std::chrono::nanoseconds process_cpu_time();

/// How long this thread has been ready to run but throttled or preempted. Zero if the kernel does not say.
[[nodiscard]] std::chrono::nanoseconds run_queue_time();

}  // namespace skelcast::replayer
