// By the runs theorem, every repeat has a period that starts at some i and ends where the next smaller
// suffix starts, in either the suffix array's order or its reverse. That leaves 2n candidates. For each:
//  - Extending it leftwards, by at most one period, stops within the shorter of two sibling Lyndon words,
//    which sums to O(n log n).
//  - One fingerprint comparison says whether a square starts there.
//  - Extending a square rightwards passes one primitive square a step, and there are O(n log n) of those.
#include "skeleton/folding/repeats.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "core/huge_pages.hpp"

namespace skelcast::skeleton::folding {
namespace {

/// Compares two stretches of the text in constant time, with Karp-Rabin fingerprints modulo 2^61 - 1.
class StretchComparer {
 public:
  explicit StretchComparer(std::span<const Symbol> text) : text_(text), direct_allowance_(4 * text.size()) {}

  bool equal(Position left, Position right, Position length) {
    // Most texts never use up the allowance, and so never pay for the fingerprints.
    const bool direct = length <= kAlwaysDirect || direct_allowance_ >= length;
    const Position compared = direct ? length : kAlwaysDirect;
    Position same = 0;
    while (same < compared && text_[left + same] == text_[right + same]) ++same;
    if (direct && length > kAlwaysDirect) direct_allowance_ -= same;
    if (direct || same < compared) return same == length;

    if (prefixes_.empty()) prepare_fingerprints();
    const std::uint64_t shift = multiply(low_powers_[length % kPowerStep], high_powers_[length / kPowerStep]);
    const std::uint64_t heads = subtract(prefixes_[left], prefixes_[right]);
    return subtract(prefixes_[left + length], prefixes_[right + length]) == multiply(heads, shift);
  }

 private:
  static constexpr Position kAlwaysDirect = 16;
  static constexpr Position kPowerStep = 4096;
  static constexpr unsigned kModulusBits = 61;
  static constexpr std::uint64_t kModulus = (std::uint64_t{1} << kModulusBits) - 1;
  static constexpr std::uint64_t kBase = 0x0f3779b97f4a7c15;

  static std::uint64_t reduce(std::uint64_t value) { return value >= kModulus ? value - kModulus : value; }
  static std::uint64_t subtract(std::uint64_t left, std::uint64_t right) {
    return reduce(left + kModulus - right);
  }

  static std::uint64_t multiply(std::uint64_t left, std::uint64_t right) {
    const __uint128_t product = static_cast<__uint128_t>(left) * right;
    return reduce(static_cast<std::uint64_t>(product & kModulus) +
                  static_cast<std::uint64_t>(product >> kModulusBits));
  }

  void prepare_fingerprints() {
    prefixes_ = core::large_reserve<std::uint64_t>(text_.size() + 1);
    prefixes_.push_back(0);
    for (const Symbol symbol : text_) prefixes_.push_back(reduce(multiply(prefixes_.back(), kBase) + symbol));
    while (low_powers_.size() <= kPowerStep) low_powers_.push_back(multiply(low_powers_.back(), kBase));
    while (high_powers_.size() <= text_.size() / kPowerStep) {
      high_powers_.push_back(multiply(high_powers_.back(), low_powers_.back()));
    }
  }

  std::span<const Symbol> text_;
  std::size_t direct_allowance_;
  std::vector<std::uint64_t> prefixes_;
  std::vector<std::uint64_t> low_powers_{1};
  std::vector<std::uint64_t> high_powers_{1};
};

class RepeatFinder {
 public:
  explicit RepeatFinder(std::span<const Symbol> text)
      : text_(text),
        size_(static_cast<Position>(text.size())),
        next_(suffix_array(text)),
        order_(core::large_array<Position>(size_)),
        comparer_(text),
        // A text has fewer repeats than symbols, and pages that stay untouched cost nothing.
        repeats_(core::large_reserve<Repeat>(size_)) {
    for (Position place = 0; place < size_; ++place) order_[next_[place]] = place;
  }

  std::vector<Repeat> find() && {
    scan(std::less<>{});
    scan(std::greater<>{});
    return std::move(repeats_);
  }

 private:
  /// Links each suffix to the next one that comes `before` it, and tries the stretch between as a period.
  template <typename Order>
  void scan(Order before) {
    const Position size = size_;
    const std::span<const Symbol> text = text_;
    const std::span<const Position> order = order_;
    const std::span<Position> links = next_;
    for (Position start = size; start-- > 0;) {
      Position next = start + 1;
      while (next < size && !before(order[next], order[start])) next = links[next];
      links[start] = next;
      if (next < size && text[start] == text[next]) try_period(text, start, next - start);
    }
  }

  /// A repeat is reported from its leftmost candidate, which is less than a period from its beginning.
  void try_period(std::span<const Symbol> text, Position start, Position period) {
    Position begin = start;
    while (begin > 0 && text[begin - 1] == text[begin - 1 + period]) {
      if (start - --begin == period) return;
    }
    // Most candidates already differ at their last symbol, which spares the call.
    const Position last = begin + 2 * period - 1;
    if (last < text.size() && text[last] == text[last - period]) try_square(begin, start, period);
  }

  /// The text from `begin` to `start` is known to repeat.
  [[gnu::noinline]] void try_square(Position begin, Position start, Position period) {
    if (!comparer_.equal(start, start + period, period - (start - begin))) return;
    const std::span<const Symbol> rest = text_.subspan(begin + 2 * period);
    const auto end =
        std::mismatch(rest.begin(), rest.end(), text_.begin() + begin + period).first - rest.begin();
    repeats_.push_back({begin, begin + 2 * period + static_cast<Position>(end), period});
  }

  std::span<const Symbol> text_;
  Position size_;
  std::vector<Position> next_;   ///< Reuses the memory of the suffix array.
  std::vector<Position> order_;  ///< Each suffix's place in the suffix array.
  StretchComparer comparer_;
  std::vector<Repeat> repeats_;
};

}  // namespace

std::vector<Repeat> find_repeats(std::span<const Symbol> text) { return RepeatFinder(text).find(); }

}  // namespace skelcast::skeleton::folding
