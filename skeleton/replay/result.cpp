#include "skeleton/replay/result.hpp"

#include "core/ids.hpp"
#include "core/stored_format.hpp"
#include "skeleton/replay/result_generated.h"

namespace skelcast::skeleton::replay {
namespace {

constexpr core::StoredFormat kResultFormat{"replay result", "SKRR", 2, kMaxResultBytes};
constexpr std::size_t kMaxWorkingSets = 16;

/// Results come from users' processes, and a reference decides how much work and memory a probe takes.
double within(double value, double low, double high, std::string_view what) {
  const bool possible = value >= low && value <= high;
  if (!possible) core::refuse_damaged(kResultFormat, std::string(what) + " is out of range");
  return value;
}

core::Seconds checked_time(double seconds) { return core::Seconds(within(seconds, 0, 1e7, "a time")); }

KernelSpeeds checked_speeds(const stored::Speeds& stored) {
  const KernelSpeeds speeds{stored.working_set_bytes(),
                            {{stored.scalar(), stored.simd(), stored.stream(), stored.chase()}}};
  within(static_cast<double>(speeds.working_set_bytes), 4096, 1U << 30U, "a working set");
  for (const double rate : speeds.rates.per_second) within(rate, 1, 1e12, "a kernel's rate");
  return speeds;
}

}  // namespace

std::string encode(const Result& result) {
  stored::ReplayT root;
  root.sample_high = result.sample.high;
  root.sample_low = result.sample.low;
  for (const auto& [bytes, rates] : result.calibration.speeds) {
    using enum core::Kernel;
    root.speeds.emplace_back(bytes, rates[scalar], rates[simd], rates[stream], rates[chase]);
  }
  root.work_scale = result.calibration.work_scale;
  root.cpu_share = result.calibration.cpu_share;
  for (const auto& [window, elapsed] : result.times) root.times.emplace_back(window, elapsed.count());
  root.startup = result.startup.count();
  root.elapsed = result.elapsed.count();
  root.launch = result.launch.count();
  root.mix_rates = result.calibration.mix_rates;
  root.instructions = core::raw(result.calibration.instructions);
  root.has_quota = result.calibration.has_quota;
  root.cut_short = result.cut_short;
  return core::pack(std::move(root), kResultFormat);
}

Result decode(std::string_view bytes) {
  const auto root = core::unpack<stored::ReplayT>(bytes, kResultFormat);
  Result result{.sample = {root.sample_high, root.sample_low},
                .calibration = {.work_scale = within(root.work_scale, 0.01, 100, "the work scale"),
                                .cpu_share = within(root.cpu_share, 1e-6, 1, "the CPU share")},
                .startup = checked_time(root.startup),
                .elapsed = checked_time(root.elapsed),
                .launch = checked_time(root.launch),
                .cut_short = root.cut_short};
  within(static_cast<double>(root.speeds.size()), 1, kMaxWorkingSets, "the number of working sets");
  for (const auto& speeds : root.speeds) result.calibration.speeds.push_back(checked_speeds(speeds));
  for (const auto& time : root.times) result.times.push_back({time.window(), checked_time(time.elapsed())});
  for (const double rate : root.mix_rates)
    result.calibration.mix_rates.push_back(within(rate, 1, 1e11, "a rate"));
  result.calibration.instructions = trace::InstructionSet{root.instructions};
  result.calibration.has_quota = root.has_quota;
  return result;
}

}  // namespace skelcast::skeleton::replay
