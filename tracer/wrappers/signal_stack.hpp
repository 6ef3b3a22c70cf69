// A signal handler's own stack may have only a few hundred bytes to spare, so a call made there is not
// traced.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdint>

namespace skelcast::tracer {

/// Places on this thread's ordinary stack where the kernel has been asked before, so that a loop asks once.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::array<std::uintptr_t, 5>
    ordinary_frames{};

[[nodiscard, gnu::always_inline]] inline std::uintptr_t stack_pointer() {
  std::uintptr_t frame = 0;
#if defined(__aarch64__)
  asm("mov %0, sp" : "=r"(frame));
#else
  asm("mov %%rsp, %0" : "=r"(frame));
#endif
  return frame;
}

[[gnu::always_inline]] inline void ask_for_signal_stack(stack_t& current) {
#if defined(__aarch64__)
  asm volatile("mov x0, xzr; mov x1, %1; mov x8, %2; svc 0"
               : "+m"(current)
               : "r"(&current), "i"(SYS_sigaltstack)
               : "x0", "x1", "x8");
#else
  long result = SYS_sigaltstack;
  asm volatile("syscall" : "+a"(result), "+m"(current) : "D"(0L), "S"(&current) : "rcx", "r11");
#endif
}

/// Calls no function, and so takes next to no stack itself.
[[nodiscard, gnu::always_inline]] inline bool is_on_signal_stack() {
  const std::uintptr_t frame = stack_pointer();
  std::uintptr_t& known = ordinary_frames[frame % ordinary_frames.size()];
  if (known == frame) return false;

  stack_t current{};
  ask_for_signal_stack(current);
  if ((current.ss_flags & SS_ONSTACK) != 0) return true;
  known = frame;
  return false;
}

}  // namespace skelcast::tracer
