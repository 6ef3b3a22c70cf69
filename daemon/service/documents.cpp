#include "daemon/service/documents.hpp"

#include "scheduling/node_map.hpp"

namespace skelcast::daemon::service {

ClassNames::ClassNames(const NodeReport& report) {
  for (const core::NodeClass& node_class : report.classes) names_[node_class.id] = node_class.name;
}

Json ClassNames::operator()(std::optional<core::NodeClassId> id) const {
  if (!id || *id == scheduling::kAcrossClasses) return nullptr;
  const auto found = names_.find(*id);
  return found != names_.end() ? found->second : fmt::format("former-{}", core::raw(*id));
}

Json document_of(const core::RuntimeDistribution& runtime) {
  return {{"predicted_seconds", runtime.median.count()},
          {"low_seconds", runtime.low().count()},
          {"high_seconds", runtime.high().count()}};
}

Json document_of(const core::Prediction& prediction, const ClassNames& names) {
  Json document = document_of(prediction.runtime);
  document["class"] = names(prediction.node_class);
  document["source"] = core::name_of(prediction.source);
  document["basis"] = prediction.basis;
  return document;
}

Json document_of(const core::Action& action) {
  return {{"time", unix_time(action.time)}, {"kind", core::name_of(action.kind)},
          {"applied", action.applied},      {"before", action.before},
          {"after", action.after},          {"reason", action.reason}};
}

}  // namespace skelcast::daemon::service
