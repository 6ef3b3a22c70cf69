// The parts of a JobRequest that sbatch's options give, by the names under which the CLI sends them.
#pragma once

#include "core/job/request.hpp"

namespace skelcast::core {

/// Without the time limit, which is no plain value.
void for_each_asked_field(auto& request, const auto& visit) {
  visit("account", request.account);
  visit("qos", request.qos);
  visit("partitions", request.partitions);
  visit("processors", request.processors);
  visit("nodes", request.nodes);
  visit("max_nodes", request.max_nodes);
  visit("cpus_per_task", request.cpus_per_task);
  visit("cpus_per_node", request.cpus_per_node);
  visit("memory_per_node_mib", request.memory_per_node_mib);
  visit("memory_per_cpu_mib", request.memory_per_cpu_mib);
  visit("exclusive", request.exclusive);
  visit("gres", request.gres);
  visit("constraint", request.constraint);
  visit("required_nodes", request.required_nodes);
  visit("excluded_nodes", request.excluded_nodes);
  visit("reservation", request.reservation);
  visit("prefers_features", request.prefers_features);
  visit("limit_is_default", request.limit_is_default);
  visit("has_time_min", request.has_time_min);
  visit("signalled", request.signalled);
  visit("array", request.array);
  visit("container", request.container);
  visit("opted_out", request.opted_out);
}

}  // namespace skelcast::core
