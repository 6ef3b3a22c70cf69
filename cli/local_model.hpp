// A skeleton's models where no survey has been made: on nodes like those that it was traced on.
#pragma once

#include "core/prediction.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::cli {

struct ModelledLaunch {
  core::RuntimeDistribution runtime;
  /// petri_net or task_graph.
  const char* model;
};

/// For so many ranks on this machine, which share its CPUs. Throws with the reason when the model abstains.
[[nodiscard]] ModelledLaunch model_here(const skeleton::Skeleton& skeleton, std::uint32_t ranks);

[[nodiscard]] std::string pnml_of(const skeleton::Skeleton& skeleton);

}  // namespace skelcast::cli
