// Reads SKELCAST_TRACE_*.
#include "tracer/spool/options.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "core/trace_variables.hpp"
#include "trace/layout.hpp"
#include "tracer/binding/loaded_object.hpp"
#include "tracer/recorder/event_store.hpp"
#include "tracer/spool/footprint.hpp"
#include "tracer/spool/launcher.hpp"
#include "tracer/spool/memory_room.hpp"
#include "tracer/spool/process.hpp"

namespace skelcast::tracer {
namespace {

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

/// Whoever traces by hand inside a job wants a whole trace.
core::Markers read_markers() {
  const std::string_view text =
      trace_directory() == variable(core::kStageVariable) ? variable(core::kMarkersVariable) : "";
  core::Markers markers = 0;
  std::from_chars(text.data(), text.data() + text.size(), markers);
  return markers & ~core::kWatchedMarkers;
}

CounterChoice read_counter_choice() {
  const std::string_view text = variable("SKELCAST_TRACE_COUNTERS");
  if (text == "papi") return CounterChoice::papi;
  return text == "off" ? CounterChoice::off : CounterChoice::kernel;
}

}  // namespace

std::optional<Options> read_options(int rank, int ranks) {
  const core::Markers markers = read_markers();
  if (trace_directory().empty() || (markers != 0 && rank != 0)) return std::nullopt;
  const std::optional<std::size_t> budget = choose_budget(ranks);
  if (!budget) return std::nullopt;
  return Options{.trace_directory = working_directory() / trace_directory(),
                 .launch_name = name_launch(ranks),
                 .budget = markers != 0 ? EventStore::kMinCapacity : *budget,
                 .counters = markers != 0 ? CounterChoice::off : read_counter_choice(),
                 .markers = markers};
}

}  // namespace skelcast::tracer
