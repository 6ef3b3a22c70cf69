#include "replayer/result_writer.hpp"

#include "core/files.hpp"

namespace skelcast::replayer {

void ResultWriter::describe(const skeleton::replay::Result& heading) {
  const std::scoped_lock lock(mutex_);
  result_ = heading;
}

void ResultWriter::add(std::uint32_t window, const LapTime& lap, double share, bool quota_sets_pace) {
  const std::scoped_lock lock(mutex_);
  wall_times_.push_back({window, share * lap.wall});
  paced_times_.push_back({window, share * lap.paced});
  quota_sets_pace_ = quota_sets_pace;
}

void ResultWriter::write(bool cut_short) {
  const std::scoped_lock lock(mutex_);
  if (complete_ || !result_.sample.known()) return;
  result_.times = quota_sets_pace_ ? paced_times_ : wall_times_;
  result_.elapsed = std::chrono::steady_clock::now() - process_start_;
  result_.cut_short = cut_short;
  core::replace_file(file_, encode(result_));
  complete_ = !cut_short;
}

}  // namespace skelcast::replayer
