// The tally's rare work: widening bins and reporting.
#include "tracer/recorder/tally.hpp"

#include <utility>

namespace skelcast::tracer {

void Tally::widen_bins() {
  for (std::size_t index = 1; index < bins_.size(); ++index)
    bins_[index / 2] += std::exchange(bins_[index], {});
  ++bin_bits_;
}

void Tally::report(trace::Totals& totals) const {
  totals.failed_polls = failed_polls_;
  totals.timeline.bin_width = Duration{std::int64_t{1} << bin_bits_};
  totals.timeline.bins.assign(bins_.data(), bins_.data() + current_ + 1);
  for (const trace::Activity& bin : totals.timeline.bins) totals.activity += bin;

  for (std::size_t operation = 0; operation < by_size_.size(); ++operation) {
    for (std::size_t size_class = 0; size_class < kSizeClasses; ++size_class) {
      const Sum& sum = by_size_[operation][size_class];
      if (sum.count == 0) continue;
      totals.size_classes.push_back({static_cast<Operation>(operation), static_cast<std::uint8_t>(size_class),
                                     sum.count, sum.bytes, sum.time});
    }
  }
}

}  // namespace skelcast::tracer
