#include "core/priority_weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <optional>
#include <stdexcept>
#include <vector>

namespace skelcast::core {
namespace {

std::optional<std::uint32_t> whole_weight(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

/// Minutes, minutes:seconds, hours:minutes:seconds, or days-hours[:minutes[:seconds]].
std::optional<Seconds> priority_period(std::string_view text) {
  const bool has_days = text.find('-') != std::string_view::npos;
  if (has_days && text.rfind('-') != text.find_first_of("-:")) return std::nullopt;
  std::vector<double> units{60, 1};
  if (std::ranges::count(text, ':') == 2) units = {3600, 60, 1};
  if (has_days) units = {86400, 3600, 60, 1};
  Seconds total{0};
  for (const double unit : units) {
    const std::size_t end = text.find_first_of("-:");
    const std::optional<std::uint32_t> number = whole_weight(text.substr(0, end));
    if (!number) break;
    total += Seconds{unit * *number};
    if (end == std::string_view::npos) return total;
    text.remove_prefix(end + 1);
  }
  return std::nullopt;
}

}  // namespace

double SiteWeights::age_points(Seconds waited) const {
  return max_age > Seconds{0} ? age * std::clamp(waited / max_age, 0.0, 1.0) : 0;
}

double SiteWeights::bonus_points(Seconds full_bonus) const {
  // With no weights at all, any scale will do.
  constexpr double kStandInForNoWeights = 100'000;
  const double beside = largest_other > 0 || age_points(max_age) > 0 ? largest_other : kStandInForNoWeights;
  return std::max(age_points(std::min(full_bonus, max_age / 2)),
                  beside / 10 * std::clamp(full_bonus / kUsualFullBonus, 0.0, 1.0));
}

double SiteWeights::most_points() const {
  return largest_other > 0 ? std::min(age + largest_other / 5.0, kLargestSiteFactor) : kLargestSiteFactor;
}

PriorityWeights priority_weights(const std::function<std::string(const std::string&)>& value_of) {
  const auto read = [&]<class Value>(const std::string& key, Value unset, auto parse, const char* example) {
    const std::string text = value_of(key);
    if (text.empty()) return unset;
    if (const std::optional<Value> value = parse(text)) return *value;
    throw std::runtime_error(fmt::format("{} is \"{}\"; give {}", key, text, example));
  };
  const auto weight = [&](const std::string& name) {
    return read("PriorityWeight" + name, 0U, whole_weight, "a whole number");
  };
  const auto period = [&](const std::string& key, Seconds unset) {
    return read(key, unset, priority_period, "a time such as 7-0 or 00:05:00");
  };

  PriorityWeights weights;
  if (value_of("PriorityType").ends_with("basic")) return weights;
  weights.fair_share = weight("FairShare");
  weights.job_size = weight("JobSize");
  weights.site = {.age = weight("Age"),
                  .max_age = period("PriorityMaxAge", weights.site.max_age),
                  .largest_other = std::max({weights.fair_share, weights.job_size, weight("Assoc"),
                                             weight("Partition"), weight("QOS")})};
  const std::string favor_small = value_of("PriorityFavorSmall");
  weights.favor_small =
      boost::iequals(favor_small, "yes") || boost::iequals(favor_small, "true") || favor_small == "1";
  const std::string flags = value_of("PriorityFlags");
  weights.fair_tree = !boost::icontains(flags, "NO_FAIR_TREE") && !boost::icontains(flags, "DEPTH_OBLIVIOUS");
  weights.half_life = period("PriorityDecayHalfLife", weights.half_life);
  weights.calc_period = period("PriorityCalcPeriod", weights.calc_period);
  return weights;
}

}  // namespace skelcast::core
