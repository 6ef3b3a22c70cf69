#include "recognition/shell/variables.hpp"

#include <utility>

namespace skelcast::recognition::shell {
namespace {

constexpr std::string_view kPerJobNames =
    "$ ! 0 RANDOM BASHPID BASH_SOURCE HOSTNAME TMPDIR SLURM_TMPDIR SLURM_JOB_ID SLURM_JOBID "
    "SLURM_ARRAY_JOB_ID SLURM_JOB_NODELIST SLURM_NODELIST SLURMD_NODENAME SLURM_SUBMIT_HOST SLURM_PROCID "
    "SLURM_LOCALID SLURM_NODEID";
constexpr std::string_view kRuntimeNames = "? SLURM_ARRAY_TASK_ID SLURM_RESTART_COUNT";
constexpr std::string_view kClockNames = "SECONDS EPOCHSECONDS SLURM_JOB_START_TIME SLURM_JOB_END_TIME";

Value inherited_value(std::string_view name) {
  if (among(name, kPerJobNames)) return Value::unknown("job", {.job = true});
  if (among(name, kRuntimeNames)) return Value::unknown(name, {.runtime = true});
  if (among(name, kClockNames)) return Value::unknown(name, {.runtime = true, .clock = true});
  if (name.starts_with("SLURM_") && name != "SLURM_JOB_NAME")
    return Value::unknown(name, {.allocation = true});
  return Value::unknown(name, {.submission = true});
}

}  // namespace

const Values* Variables::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

Value Variables::get(std::string_view name) const {
  const Values* values = find(name);
  if (values == nullptr) return inherited_value(name);
  return values->empty() ? Value{} : values->front();
}

void Variables::set(const std::string& name, Values values) { values_[name] = std::move(values); }

void Variables::forget(std::string_view name) { values_.erase(std::string(name)); }

void Variables::merge(const Variables& other, const Value& condition) {
  for (const auto& [name, values] : other.values_) values_.try_emplace(name, Values{inherited_value(name)});
  for (auto& [name, ours] : values_) {
    const Values* theirs = other.find(name);
    if (theirs != nullptr && *theirs == ours) continue;
    Value either = joined(Values{condition, joined(ours), theirs != nullptr ? joined(*theirs) : Value{}});
    if (either.certain()) either.origin.runtime = true;
    ours = {Value::unknown(either.text, either.origin)};
  }
}

std::size_t Variables::bytes() const {
  std::size_t total = 0;
  for (const auto& [name, values] : values_) {
    total += sizeof(Values) + name.size();
    for (const Value& value : values) total += sizeof(Value) + value.text.size();
  }
  return total;
}

}  // namespace skelcast::recognition::shell
