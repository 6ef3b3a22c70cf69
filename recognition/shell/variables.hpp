// The shell's variables at one point of a script, with what Slurm and the submission provide.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "recognition/shell/value.hpp"

namespace skelcast::recognition::shell {

/// The array behind `$1` and `$@`, under a name that no script can spell.
inline constexpr const char* kPositionalParameters = "arguments@";

/// A plain variable is an array of one.
using Values = std::vector<Value>;

class Variables {
 public:
  /// Null when neither the script nor the job's description has set it.
  [[nodiscard]] const Values* find(std::string_view name) const;
  /// The first element; for a name that was never set, an unknown value whose origin the name tells.
  [[nodiscard]] Value get(std::string_view name) const;

  void set(const std::string& name, Values values);
  void set(const std::string& name, Value value) { set(name, Values{std::move(value)}); }
  void forget(std::string_view name);

  /// After a branch on `condition` that may or may not have run: whatever differs becomes unknown.
  void merge(const Variables& other, const Value& condition);

  /// About what a copy costs.
  [[nodiscard]] std::size_t bytes() const;

 private:
  std::map<std::string, Values, std::less<>> values_;
};

}  // namespace skelcast::recognition::shell
