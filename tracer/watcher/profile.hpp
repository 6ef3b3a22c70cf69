// Keeps an even, bounded share of a run's samples, with the program that each belongs to and the code around
// it.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/digest.hpp"
#include "trace/watch.hpp"
#include "tracer/watcher/sample.hpp"

namespace skelcast::watcher {

class Profile final : public SampleListener {
 public:
  void forked(pid_t parent, pid_t child) override;
  void executed(pid_t process, std::string_view name) override;
  void exited(pid_t process) override;
  void mapped_code(pid_t process, const Mapping& mapping) override;
  void sampled(pid_t process, std::uint64_t address, bool is_32_bit, const Registers& registers) override;

  /// Reads all that the sampler has. `now` counts from the start of the watch.
  void take_from(Sampler& sampler, std::chrono::nanoseconds now);

  /// Of all samples since the last call, kept or not.
  [[nodiscard]] trace::CodeCounts take_code_counts() { return std::exchange(code_counts_, {}); }

  /// Shares out the CPU time of all processes by their samples.
  [[nodiscard]] std::vector<trace::WatchedProgram> programs(std::chrono::nanoseconds cpu_time,
                                                            double system_share,
                                                            std::uint64_t resident_bytes) const;

 private:
  struct Region {
    std::uint64_t length = 0;
    CodeAddress start;
    /// Of its file's name, and so the same in every run. Unknown for code that is in no file.
    core::Digest file;
  };

  struct Process {
    std::string name;
    bool loaded_mpi = false;
    /// Shared with the parent until either maps more.
    std::shared_ptr<std::map<std::uint64_t, Region>> regions;
  };

  [[nodiscard]] std::uint16_t program_of(const Process& process);
  /// Also counts the sample.
  [[nodiscard]] std::optional<CodeAddress> locate(const Process& process, std::uint64_t address);
  void thin_out();

  CodeStore code_;
  std::map<pid_t, Process> processes_;
  std::vector<trace::WatchedProgram> programs_;
  std::vector<Sample> samples_;
  trace::CodeCounts code_counts_{};
  std::size_t regions_ = 0;
  std::chrono::nanoseconds period_{1};
  std::uint64_t samples_seen_ = 0;
  std::uint64_t one_in_ = 1;
  std::chrono::nanoseconds now_{};
};

}  // namespace skelcast::watcher
