#include "tracer/watcher/profile.hpp"

#include <algorithm>

#include "tracer/watcher/describe.hpp"
#include "tracer/watcher/instruction.hpp"

namespace skelcast::watcher {
namespace {

constexpr std::size_t kMostSamples = 3072;
/// Past this many, a program's name is no longer kept.
constexpr std::size_t kMostPrograms = 256;
constexpr std::size_t kMostProcesses = 4096;
constexpr std::size_t kMostRegions = 1 << 15U;

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_mpi(std::string_view path) {
  return std::ranges::any_of(std::array{"libmpi.", "libmpi_", "libmpich"},
                             [&](const char* start) { return file_name(path).starts_with(start); });
}

/// The replay makes real MPI calls, so the time inside them must not be in the mix too.
bool is_part_of_mpi(std::string_view path) {
  return is_mpi(path) ||
         std::ranges::any_of(std::array{"mca_", "libmca_", "libopen-", "libpmi", "libucp", "libucs", "libuct",
                                        "libfabric", "libpsm", "libevent", "libskelcast"},
                             [&](const char* start) { return file_name(path).starts_with(start); });
}

}  // namespace

void Profile::forked(pid_t parent, pid_t child) {
  const auto found = processes_.find(parent);
  if (found != processes_.end() && processes_.size() < kMostProcesses) processes_[child] = found->second;
}

void Profile::executed(pid_t process, std::string_view name) {
  if (processes_.size() < kMostProcesses) processes_[process] = {.name = std::string{name}};
}

void Profile::exited(pid_t process) { processes_.erase(process); }

void Profile::mapped_code(pid_t process, const Mapping& mapping) {
  const auto found = processes_.find(process);
  if (found == processes_.end()) return;
  auto& [name, loaded_mpi, regions] = found->second;
  loaded_mpi = loaded_mpi || is_mpi(mapping.path);
  // Nothing tells of code that is unmapped, so a program could make the list grow for ever.
  if (regions_ >= kMostRegions) return;
  regions_ += regions.use_count() > 1 ? regions->size() + 1 : 1;
  if (regions.use_count() != 1)
    regions = std::make_shared<std::map<std::uint64_t, Region>>(regions ? *regions
                                                                        : std::map<std::uint64_t, Region>{});
  regions->erase(regions->lower_bound(mapping.start), regions->lower_bound(mapping.start + mapping.length));
  (*regions)[mapping.start] = {
      mapping.length,
      {code_.object_of(process, mapping), mapping.inode != 0 ? mapping.file_offset : mapping.start},
      mapping.inode != 0 ? core::digest_of(file_name(mapping.path)) : core::Digest{}};
}

std::uint16_t Profile::program_of(const Process& process) {
  const auto named = [&](const std::string& name) {
    return std::ranges::find_if(programs_, [&](const trace::WatchedProgram& each) {
      return each.name == name && each.loaded_mpi == process.loaded_mpi;
    });
  };
  const std::string name =
      programs_.size() < kMostPrograms || named(process.name) != programs_.end() ? process.name : "";
  if (named(name) == programs_.end()) programs_.push_back({name, process.loaded_mpi, {}, now_});
  named(name)->last_seen = now_;
  return static_cast<std::uint16_t>(named(name) - programs_.begin());
}

std::optional<CodeAddress> Profile::locate(const Process& process, std::uint64_t address) {
  if (!process.regions) return std::nullopt;
  const auto next = process.regions->upper_bound(address);
  if (next == process.regions->begin()) return std::nullopt;
  const auto& [start, region] = *std::prev(next);
  if (address - start >= region.length) return std::nullopt;
  const CodeAddress at = region.start + static_cast<std::int64_t>(address - start);
  constexpr std::uint64_t kPageBytes = 4096;
  ++code_counts_[region.file.known() ? region.file.with(at.offset / kPageBytes).low % code_counts_.size()
                                     : 0];
  return at;
}

void Profile::sampled(pid_t process, std::uint64_t address, bool is_32_bit, const Registers& registers) {
  static const Process kUnknown;
  const auto found = processes_.find(process);
  const Process& known = found != processes_.end() ? found->second : kUnknown;
  const std::optional<CodeAddress> at = locate(known, address);
  if (++samples_seen_ % one_in_ != 0) return;
  Sample sample;
  if (at) code_.object(at->object).is_32_bit = is_32_bit;
  if (at && known.loaded_mpi && is_part_of_mpi(code_.object(at->object).path)) {
    sample.held_up_by = HeldUpBy::mpi;
  } else if (at && kDecodesInstructions) {
    code_.copy_around(*at, process);
    sample = examine(code_, *at, registers);
    const std::optional<Instruction> instruction = decode_at(code_, *at);
    if (instruction && instruction->instruction_set() != trace::InstructionSet::base)
      code_.look_for_fallback(at->object, process);
  }
  sample.process = process;
  sample.program = program_of(known);
  samples_.push_back(sample);
  if (samples_.size() == kMostSamples) thin_out();
}

void Profile::thin_out() {
  std::vector<CodeAddress> kept;
  kept.reserve(samples_.size() / 2);
  for (std::size_t index = 0; index < samples_.size() / 2; ++index)
    kept.push_back((samples_[index] = samples_[2 * index + 1]).code);
  samples_.resize(kept.size());
  code_.keep_only_around(kept);
  one_in_ *= 2;
}

void Profile::take_from(Sampler& sampler, std::chrono::nanoseconds now) {
  now_ = now;
  regions_ = 0;
  for (const auto& [id, process] : processes_)
    regions_ +=
        process.regions ? process.regions->size() / static_cast<std::size_t>(process.regions.use_count()) : 0;
  period_ = sampler.period();
  sampler.drain(*this);
  code_.close_files();
}

std::vector<trace::WatchedProgram> Profile::programs(std::chrono::nanoseconds cpu_time, double system_share,
                                                     std::uint64_t resident_bytes) const {
  std::vector<std::vector<Sample>> by_program(programs_.size());
  for (const Sample& sample : samples_) by_program[sample.program].push_back(sample);
  std::erase_if(by_program, [](const auto& samples) { return samples.empty(); });
  std::ranges::sort(by_program, std::greater{}, [](const auto& samples) { return samples.size(); });
  by_program.resize(std::min(by_program.size(), trace::kMaxWatchedPrograms));

  // A setuid program cannot be sampled, nor anything after sampling has stopped. The kernel's split of user
  // and system time is itself a sample, so a small shortfall means nothing.
  constexpr double kSlack = 1.25;
  const double sampled_share = std::min(1.0, kSlack * static_cast<double>(samples_seen_) * period_ /
                                                 std::max((1 - system_share) * cpu_time, 1.0 * period_));
  std::vector<trace::WatchedProgram> programs;
  for (std::vector<Sample>& samples : by_program) {
    trace::WatchedProgram& program = programs.emplace_back(programs_[samples.front().program]);
    program.cpu_time = cpu_time / std::ssize(samples_) * std::ssize(samples);
    std::erase_if(samples, [](const Sample& sample) { return sample.held_up_by == HeldUpBy::mpi; });
    program.mix =
        describe(samples, code_, program.loaded_mpi ? 0 : system_share, sampled_share, resident_bytes);
  }
  return programs;
}

}  // namespace skelcast::watcher
