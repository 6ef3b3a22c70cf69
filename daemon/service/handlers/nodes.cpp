// nodes list, survey and pin. Node classes are no secret: every user sees them.
#include <algorithm>

#include "clustering/measurements.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

Json link_document(const core::LinkRates& link) {
  if (link.bytes_per_second <= 0) return nullptr;
  return {{"latency_seconds", link.latency.count()}, {"bytes_per_second", link.bytes_per_second}};
}

Json class_document(const core::NodeClass& node_class, double fastest) {
  const core::KernelRates& kernels = node_class.rates.kernels;
  return {{"class", node_class.name},
          {"id", core::raw(node_class.id)},
          {"generation", node_class.generation},
          {"nodes", node_class.nodes},
          {"outliers", node_class.outliers},
          {"hardware", node_class.hardware},
          {"speed", fastest > 0 ? clustering::overall_speed(kernels) / fastest : 0},
          {"kernels",
           {{"scalar", kernels[core::Kernel::scalar]},
            {"simd", kernels[core::Kernel::simd]},
            {"stream", kernels[core::Kernel::stream]},
            {"chase", kernels[core::Kernel::chase]}}},
          {"within_node", link_document(node_class.rates.within_node)},
          {"between_nodes", link_document(node_class.rates.between_nodes)},
          {"beyond_class", link_document(node_class.beyond_class)},
          {"spread", node_class.spread},
          {"distinction", node_class.distinction},
          {"pinned", node_class.pinned}};
}

}  // namespace

Reply list_nodes(const Context& context, const Request& /*request*/) {
  const NodeReport report = context.control.nodes();
  double fastest = 0;
  for (const core::NodeClass& node_class : report.classes) {
    fastest = std::max(fastest, clustering::overall_speed(node_class.rates.kernels));
  }
  Json classes = Json::array();
  for (const core::NodeClass& node_class : report.classes)
    classes.push_back(class_document(node_class, fastest));
  return {{{"classes", std::move(classes)},
           {"unclassified", report.unclassified},
           {"surveying", report.surveying},
           {"trouble", text_or_null(report.trouble)}}};
}

Reply survey_nodes(const Context& context, const Request& request) {
  context.control.survey_again(
      request.given<std::vector<std::string>>("nodes").value_or(std::vector<std::string>{}));
  return list_nodes(context, request);
}

Reply pin_nodes(const Context& context, const Request& request) {
  context.control.pin(request.required<std::vector<std::string>>("nodes"),
                      request.given<std::string>("class").value_or(""));
  return list_nodes(context, request);
}

}  // namespace skelcast::daemon::service
