#include "skeleton/replay/reference.hpp"

#include <algorithm>
#include <stdexcept>

namespace skelcast::skeleton::replay {

core::Digest sample_digest(const skeleton::Skeleton& skeleton) {
  core::Digest digest = core::digest_of(skeleton.identity.program_digest).with(skeleton.ranks);
  for (const skeleton::Window& window : skeleton.windows) {
    digest = digest.with(window.traced_start.count()).with(window.traced_duration.count());
    for (const auto& operations : window.operations) digest = digest.with(operations.size());
  }
  return digest;
}

bool belongs_to(const Result& result, const skeleton::Skeleton& skeleton) {
  const auto exists = [&](const WindowTime& time) { return time.window < skeleton.windows.size(); };
  return result.sample == sample_digest(skeleton) && std::ranges::all_of(result.times, exists) &&
         result.calibration.mix_rates.size() == trace::shares_of_parts(skeleton.mix).size();
}

void attach_reference(skeleton::Skeleton& skeleton, const Result& reference) {
  if (!belongs_to(reference, skeleton)) {
    throw std::runtime_error("the reference replay is of another skeleton; replay this one");
  }
  if (reference.times.empty() && !skeleton.windows.empty()) {
    throw std::runtime_error("the reference replay finished no window; give it a later deadline");
  }
  const std::string bytes = encode(reference);
  skeleton.reference_replay.assign(bytes.begin(), bytes.end());
}

std::optional<Result> reference_of(const skeleton::Skeleton& skeleton) {
  if (skeleton.reference_replay.empty()) return std::nullopt;
  return decode(std::string(skeleton.reference_replay.begin(), skeleton.reference_replay.end()));
}

}  // namespace skelcast::skeleton::replay
