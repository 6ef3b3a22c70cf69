// Reads SKELCAST_TRACE_*, and names the launch from what its launcher gave to every rank.
#include "tracer/spool/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "core/digest.hpp"
#include "core/trace_variables.hpp"
#include "trace/layout.hpp"
#include "tracer/binding/loaded_object.hpp"
#include "tracer/recorder/clock.hpp"
#include "tracer/recorder/event_store.hpp"
#include "tracer/spool/footprint.hpp"
#include "tracer/spool/memory_room.hpp"
#include "tracer/spool/process.hpp"

namespace skelcast::tracer {
namespace {

std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<std::size_t> choose_budget(int ranks) {
  // A completion is stored as two events, and heavy examples come on top.
  constexpr std::size_t kLargest = trace::kMaxEventsPerRank * 3 / 8;
  const std::string_view text = variable("SKELCAST_TRACE_EVENTS");
  std::size_t budget = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), budget);
  if (error == std::errc{} && end == text.data() + text.size())
    return std::clamp(budget, EventStore::kMinCapacity, kLargest);
  return budget_within(memory_room(ranks), ranks, thread_local_bytes());
}

std::string_view trace_directory() {
  for (const char* name :
       {core::kDirectoryVariable, core::kForwardedDirectoryVariable, core::kStageVariable}) {
    if (!variable(name).empty()) return variable(name);
  }
  return {};
}

CounterChoice read_counter_choice() {
  const std::string_view text = variable("SKELCAST_TRACE_COUNTERS");
  if (text == "papi") return CounterChoice::papi;
  return text == "off" ? CounterChoice::off : CounterChoice::kernel;
}

std::string name_launch(int ranks) {
  // mpirun's own job id has only 16 bits, but it also makes a random key for every launch.
  core::Digest name = core::digest_of(variable("PMIX_NAMESPACE"))
                          .with(variable("OMPI_MCA_orte_precondition_transports"))
                          .with(variable("SLURM_JOB_ID"))
                          .with(variable("SLURM_RESTART_COUNT"));
  // Under mpirun only the remote ranks are in a Slurm step, so the step cannot always be part of the name.
  if (variable("PMIX_NAMESPACE").empty()) name = name.with(variable("SLURM_STEP_ID"));
  if (ranks == 1) name = name.with(getpid()).with(read_posix_clock(CLOCK_REALTIME).count());
  return "launch-" + name.hex().substr(0, 16);
}

}  // namespace

std::optional<Options> read_options(int ranks) {
  if (trace_directory().empty()) return std::nullopt;
  const std::optional<std::size_t> budget = choose_budget(ranks);
  if (!budget) return std::nullopt;
  return Options{.trace_directory = working_directory() / trace_directory(),
                 .launch_name = name_launch(ranks),
                 .budget = *budget,
                 .counters = read_counter_choice()};
}

}  // namespace skelcast::tracer
