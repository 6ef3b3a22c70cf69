// Finds a class's nearest neighbour, and words the differences that matter most.
#include "clustering/distinction.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

namespace skelcast::clustering {
namespace {

constexpr std::size_t kMaxHardwarePhrases = 2;
constexpr double kNotableSpeed = 1.12;
constexpr double kNotableRate = 1.4;
constexpr std::array kKernelNames{"scalar rate", "SIMD rate", "memory bandwidth", "random-access rate"};

/// One when either is unknown.
double ratio_of(double ours, double theirs) { return ours > 0 && theirs > 0 ? ours / theirs : 1; }

double log_distance(double ours, double theirs) { return std::abs(std::log(ratio_of(ours, theirs))); }

/// Any difference in hardware outweighs any likely difference in rates.
double class_distance(const CataloguedClass& ours, const CataloguedClass& theirs) {
  constexpr double kHardwareWeight = 10;
  const Hardware& one = ours.reference_hardware;
  const Hardware& other = theirs.reference_hardware;
  const double hardware =
      (one.cpu_model == other.cpu_model ? 0 : 1) + (one.caches == other.caches ? 0 : 1) +
      (one.devices == other.devices ? 0 : 0.5) + log_distance(one.packages, other.packages) +
      log_distance(one.cores, other.cores) + log_distance(one.threads, other.threads) +
      log_distance(one.numa_nodes, other.numa_nodes) +
      log_distance(static_cast<double>(one.memory_bytes), static_cast<double>(other.memory_bytes));

  double speed = 0;
  for (const core::Kernel kernel : core::kKernels) {
    speed += log_distance(ours.published.rates.kernels[kernel], theirs.published.rates.kernels[kernel]);
  }
  return kHardwareWeight * hardware + speed;
}

std::vector<std::string> rate_differences(const core::NodeRates& ours, const core::NodeRates& theirs) {
  std::vector<std::string> found;
  const auto compare = [&](double one, double other, double notable, std::string_view what) {
    if (log_distance(one, other) < std::log(notable)) return;
    found.push_back(fmt::format("{:.3g} x the {}", std::round(100 * ratio_of(one, other)) / 100, what));
  };

  compare(overall_speed(ours.kernels), overall_speed(theirs.kernels), kNotableSpeed, "speed");
  for (std::size_t kernel = 0; kernel < kKernelNames.size() && found.empty(); ++kernel) {
    compare(ours.kernels.per_second.at(kernel), theirs.kernels.per_second.at(kernel), kNotableRate,
            kKernelNames.at(kernel));
  }
  compare(ours.between_nodes.bytes_per_second, theirs.between_nodes.bytes_per_second, kNotableRate,
          "link bandwidth");
  compare(ours.between_nodes.latency.count(), theirs.between_nodes.latency.count(), kNotableRate, "latency");
  return found;
}

}  // namespace

std::string distinguish(const CataloguedClass& subject, std::span<const CataloguedClass> classes) {
  const CataloguedClass* nearest = nullptr;
  double least = std::numeric_limits<double>::infinity();
  for (const CataloguedClass& other : classes) {
    const double distance = class_distance(subject, other);
    if (&other == &subject || distance >= least) continue;
    least = distance;
    nearest = &other;
  }
  if (nearest == nullptr) return {};

  std::vector<std::string> phrases = differences(subject.reference_hardware, nearest->reference_hardware);
  if (phrases.size() > kMaxHardwarePhrases) phrases.resize(kMaxHardwarePhrases);
  const core::NodeClass& ours = subject.published;
  for (std::string& phrase : rate_differences(ours.rates, nearest->published.rates)) {
    phrases.push_back(std::move(phrase));
  }
  if (phrases.empty() && ours.beyond_class.bytes_per_second > 0) {
    phrases.push_back(fmt::format("a slow link between them ({})", describe(ours.beyond_class)));
  }
  if (phrases.empty()) phrases.emplace_back(ours.pinned || nearest->published.pinned ? "a pin" : "little");
  return fmt::format("{}: {}", nearest->published.name, fmt::join(phrases, "; "));
}

std::string describe(const core::LinkRates& link) {
  if (link.bytes_per_second <= 0) return "-";
  const bool giga = link.bytes_per_second >= 1e9;
  return fmt::format("{:.1f} us, {:.1f} {}B/s", link.latency.count() * 1e6,
                     link.bytes_per_second / (giga ? 1e9 : 1e6), giga ? 'G' : 'M');
}

}  // namespace skelcast::clustering
