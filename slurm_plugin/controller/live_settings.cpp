#include "slurm_plugin/controller/live_settings.hpp"

#include <utility>

#include "slurm_plugin/controller/slurmctld.hpp"

namespace skelcast::plugin {

std::shared_ptr<const core::Settings> LiveSettings::refresh() {
  const std::string_view text = text_of(slurm_conf.priority_params);
  const std::lock_guard lock{mutex_};
  if (parsed_text_ == text) return settings_;

  core::ParsedSettings parsed = core::parse_settings(text);
  if (problems_ == Problems::logged) {
    for (const std::string& problem : parsed.problems) slurm_error("skelcast: %s", problem.c_str());
    slurm_info("skelcast: mode is %s", std::string{core::name_of(parsed.settings.mode)}.c_str());
  }
  settings_ = std::make_shared<core::Settings>(std::move(parsed.settings));
  parsed_text_ = text;
  return settings_;
}

std::shared_ptr<const core::Settings> LiveSettings::last() const {
  const std::lock_guard lock{mutex_};
  return settings_;
}

}  // namespace skelcast::plugin
