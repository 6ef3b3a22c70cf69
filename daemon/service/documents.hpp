// The JSON forms that several handlers share. They are what `--json` prints.
#pragma once

#include <map>

#include "daemon/service/request.hpp"

namespace skelcast::daemon::service {

class ClassNames {
 public:
  explicit ClassNames(const NodeReport& report);

  /// Null for no class, or several. A class that has since been dissolved keeps its number.
  [[nodiscard]] Json operator()(std::optional<core::NodeClassId> id) const;

 private:
  std::map<core::NodeClassId, std::string> names_;
};

using core::unix_time;

[[nodiscard]] inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

[[nodiscard]] Json document_of(const core::RuntimeDistribution& runtime);
[[nodiscard]] Json document_of(const core::Prediction& prediction, const ClassNames& names);
[[nodiscard]] Json document_of(const core::Action& action);

}  // namespace skelcast::daemon::service
