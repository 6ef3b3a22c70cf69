#include "scaling/column_names.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <vector>

namespace skelcast::scaling {
namespace {

bool is_among(std::string_view word, Names names) { return std::ranges::find(names, word) != names.end(); }

std::vector<std::string> words_of_name(const std::string& name) {
  std::vector<std::string> words;
  boost::split(words, boost::to_lower_copy(name), [](char byte) { return byte < 'a' || byte > 'z'; });
  std::erase(words, "");
  return words;
}

bool is_time_word(std::string_view word) {
  return is_among(word, {"time", "runtime", "seconds", "secs", "sec", "elapsed", "elapsedraw", "walltime",
                         "wall", "wallclock", "duration", "total", "value", "real"});
}

bool is_average_word(std::string_view word) { return is_among(word, {"mean", "avg", "average", "median"}); }

bool is_extreme_word(std::string_view word) {
  return is_among(word, {"min", "max", "minimum", "maximum", "best", "worst"});
}

bool is_spread_word(std::string_view word) {
  return is_among(word, {"std", "stdev", "stddev", "sd", "dev", "deviation", "err", "error", "stderr", "sem",
                         "var", "variance", "ci", "iqr", "spread"});
}

bool is_derived_word(std::string_view word) {
  return is_among(
      word, {"speedup", "efficiency", "throughput", "gflops", "cputime", "cputimeraw", "totalcpu", "usercpu",
             "systemcpu", "avecpu", "maxrss", "averss", "maxvmsize", "consumedenergy", "exitcode", "sys"});
}

/// Whether the name has nothing but words for times, statistics and their units.
bool is_only_about_time(const std::vector<std::string>& words) {
  return std::ranges::all_of(words, [](const std::string& word) {
    return is_time_word(word) || is_average_word(word) || is_extreme_word(word) || is_spread_word(word) ||
           is_among(word, {"t", "s", "ms", "h", "of", "standard", "cpu", "user", "system"});
  });
}

}  // namespace

bool is_named(const std::string& name, Names names) {
  return is_among(boost::to_lower_copy(name.substr(0, name.find_first_of(" _(["))), names);
}

bool names_a_time(const std::string& name) {
  return is_time_word(boost::to_lower_copy(name.substr(0, name.find_first_of(" _([")))) &&
         !boost::icontains(name, "step");
}

bool names_a_counter(const std::string& name) {
  return is_among(boost::to_lower_copy(name), {"", "rep", "repeat", "repetition", "run", "trial", "id",
                                               "index", "jobid", "jobidraw", "date"});
}

bool names_a_repeat(const std::string& name) {
  const std::vector<std::string> words = words_of_name(name);
  const auto counts_runs = [](const std::string& word) {
    return is_time_word(word) || is_among(word, {"run", "rep", "repeat", "repetition", "trial"});
  };
  const auto fits = [&](const std::string& word) { return counts_runs(word) || word == "s" || word == "ms"; };
  return name.find_first_of("0123456789") != std::string::npos && std::ranges::any_of(words, counts_runs) &&
         std::ranges::all_of(words, fits);
}

ColumnRole role_of(const std::string& name) {
  const std::vector<std::string> words = words_of_name(name);
  const auto has = [&](auto is_such) { return std::ranges::any_of(words, is_such); };
  const bool is_statistic = is_only_about_time(words);
  const bool is_time = names_a_time(name) || (is_statistic && has(is_time_word));
  if ((is_time || is_statistic) && has(is_spread_word)) return ColumnRole::spread;
  const bool is_processor_time = is_statistic && has([](const std::string& word) {
                                   return is_among(word, {"user", "system"});
                                 });
  if (has(is_derived_word) || is_processor_time || (is_time && words.front() == "cpu"))
    return ColumnRole::derived;
  if (is_time) return has(is_extreme_word) ? ColumnRole::extreme_time : ColumnRole::time;
  if (is_statistic && has(is_extreme_word)) return ColumnRole::derived;
  return is_statistic && has(is_average_word) ? ColumnRole::average : ColumnRole::other;
}

bool names_a_result(const std::string& name) {
  const ColumnRole role = role_of(name);
  if (role == ColumnRole::derived || role == ColumnRole::spread) return true;
  // A lone `value` or `duration` beside the time may well be an input.
  return role != ColumnRole::other && is_only_about_time(words_of_name(name)) &&
         !is_named(name, {"value", "duration", "total"});
}

}  // namespace skelcast::scaling
