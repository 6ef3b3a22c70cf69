#include "trace/watch.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/files.hpp"
#include "core/stored_format.hpp"
#include "trace/code_mix_format.hpp"
#include "trace/course_format.hpp"
#include "trace/layout.hpp"
#include "trace/watch_generated.h"

namespace skelcast::trace {
namespace {

constexpr core::StoredFormat kWatchFormat{"watch", "SKWA", 1, std::size_t{8} << 20U};
constexpr std::size_t kMaxWatches = 1024;

void require_in_range(bool holds) {
  if (!holds) core::refuse_damaged(kWatchFormat, "a time, size or count is out of range");
}

std::chrono::nanoseconds checked_span(std::int64_t nanoseconds) {
  const std::chrono::nanoseconds span{nanoseconds};
  require_in_range(nanoseconds >= 0 && span <= std::chrono::years{2});
  return span;
}

std::string checked_text(const flatbuffers::String& text) {
  constexpr std::size_t kLongest = 512;
  require_in_range(text.size() <= kLongest);
  return text.str();
}

std::vector<core::FileName> checked_names(const flatbuffers::Vector<std::uint64_t>* names) {
  if (names == nullptr) return {};
  require_in_range(names->size() <= core::kMaxSeenFiles);
  return {names->begin(), names->end()};
}

}  // namespace

std::chrono::nanoseconds Watch::length() const {
  std::chrono::nanoseconds sum{};
  for (const Period& period : periods) sum += period.length;
  return sum;
}

std::chrono::nanoseconds Watch::cpu_time() const {
  std::chrono::nanoseconds sum{};
  for (const Period& period : periods) sum += period.cpu_time;
  return sum;
}

std::string encode(const Watch& watch) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<stored_watch::Period>> periods;
  periods.reserve(watch.periods.size());
  for (const Period& each : watch.periods) {
    periods.push_back(stored_watch::CreatePeriod(
        builder, each.length.count(), each.cpu_time.count(), each.busy.count(), each.thread_time.count(),
        each.device_wait.count(), each.read_bytes, each.written_bytes, each.resident_bytes, each.bytes_in,
        each.bytes_out, store_code_counts(builder, each.code)));
  }
  std::vector<flatbuffers::Offset<stored_watch::Program>> programs;
  programs.reserve(watch.programs.size());
  for (const WatchedProgram& each : watch.programs) {
    programs.push_back(stored_watch::CreateProgramDirect(
        builder, each.name.c_str(), each.loaded_mpi, each.cpu_time.count(), each.first_seen.count(),
        each.last_seen.count(), store_mix(builder, each.mix)));
  }
  builder.Finish(stored_watch::CreateWatchDirect(builder, kWatchFormat.version, watch.host.c_str(),
                                                 watch.start.time_since_epoch().count(), &periods, &programs,
                                                 watch.not_sampled.c_str(), watch.input_was_edited,
                                                 watch.is_partial, &watch.files.read, &watch.files.written),
                 kWatchFormat.identifier);
  return core::seal(builder, 1);
}

Watch decode_watch(std::string_view bytes) {
  const std::string buffer = core::unseal(bytes, kWatchFormat);
  const auto& root = core::verified_root<stored_watch::Watch>(buffer, kWatchFormat);
  const std::chrono::nanoseconds start{root.start()};
  require_in_range(root.periods()->size() <= kMaxPeriods && root.programs()->size() <= kMaxWatchedPrograms &&
                   start.count() >= 0 && start < std::chrono::years{200});
  Watch watch{.host = checked_text(*root.host()),
              .start = decltype(Watch::start){start},
              .not_sampled = checked_text(*root.not_sampled()),
              .input_was_edited = root.input_was_edited(),
              .is_partial = root.is_partial(),
              .files = {checked_names(root.files_read()), checked_names(root.files_written())}};
  std::chrono::nanoseconds length{};
  for (const stored_watch::Period* each : *root.periods()) {
    watch.periods.push_back({checked_span(each->length()), checked_span(each->cpu_time()),
                             checked_span(each->busy()), checked_span(each->thread_time()),
                             checked_span(each->device_wait()), each->read_bytes(), each->written_bytes(),
                             each->resident_bytes(), each->bytes_in(), each->bytes_out(),
                             load_code_counts(each->code())});
    length = checked_span(length.count() + each->length());
  }
  for (const stored_watch::Program* each : *root.programs()) {
    require_in_range(each->cpu_time() >= 0);
    watch.programs.push_back({checked_text(*each->name()), each->loaded_mpi(),
                              std::chrono::nanoseconds{each->cpu_time()}, checked_span(each->first_seen()),
                              checked_span(each->last_seen()), load_mix(each->mix())});
  }
  return watch;
}

std::vector<Watch> read_watches(const std::filesystem::path& trace_directory) {
  struct stat directory {};
  if (::stat(trace_directory.c_str(), &directory) != 0) return {};
  std::vector<Watch> watches;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator{trace_directory}) {
    if (!file.filename().native().starts_with(kWatchPrefix) || file.extension() == kDraftSuffix) continue;
    if (watches.size() == kMaxWatches)
      throw core::FormatError("over " + std::to_string(kMaxWatches) + " steps were watched");
    watches.push_back(decode_watch(core::read_owned_file(file, directory.st_uid, kWatchFormat.max_bytes)));
  }
  std::ranges::sort(watches, {}, &Watch::start);
  return watches;
}

}  // namespace skelcast::trace
