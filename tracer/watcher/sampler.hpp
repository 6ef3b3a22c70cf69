// Samples where a tree of processes is executing, by the kernel's CPU clock. It needs no hardware counter.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/files.hpp"

namespace skelcast::watcher {

/// In the order in which x86 numbers them.
using Registers = std::array<std::uint64_t, 16>;

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  std::uint64_t file_offset = 0;
  std::uint64_t inode = 0;
  std::string_view path;
};

class SampleListener {
 public:
  SampleListener() = default;
  SampleListener(const SampleListener&) = delete;
  SampleListener& operator=(const SampleListener&) = delete;
  virtual ~SampleListener() = default;

  virtual void forked(pid_t parent, pid_t child) = 0;
  virtual void executed(pid_t process, std::string_view name) = 0;
  virtual void exited(pid_t process) = 0;
  virtual void mapped_code(pid_t process, const Mapping& mapping) = 0;
  virtual void sampled(pid_t process, std::uint64_t address, bool is_32_bit, const Registers& registers) = 0;
};

class Sampler {
 public:
  /// Covers whatever the thread `parent` starts from now on, from the moment that it executes a program.
  /// `cpus` is how many those may keep busy. Throws std::system_error where the kernel does not allow it.
  Sampler(pid_t parent, unsigned cpus, std::chrono::nanoseconds shortest_period);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  /// These become readable when it is time to drain.
  [[nodiscard]] std::vector<pollfd> descriptors() const;

  /// Tells what has happened since the last call, in order of time.
  void drain(SampleListener& listener);

  /// The CPU time from one sample to the next.
  [[nodiscard]] std::chrono::nanoseconds period() const { return period_; }

  /// The kernel copies one event for each CPU into every new thread and process.
  [[nodiscard]] double seconds_spent_on_forks() const;

 private:
  struct Ring {
    core::FileDescriptor event;
    std::span<std::byte> pages;
  };

  std::vector<Ring> rings_;
  std::chrono::nanoseconds period_{};
  std::uint64_t forks_ = 0;
};

}  // namespace skelcast::watcher
