// The numbers by which the cases of one series differ.
#pragma once

#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::core {

/// Equal for jobs that differ in nothing but `numbers_of`. Unknown where that cannot be told.
[[nodiscard]] inline Digest form_of(const JobFeatures& job) {
  if (!job.work.series.known() || !job.work.checked) return {};
  const Digest& inputs = job.input_shape.known() ? job.input_shape : job.work.inputs;
  return job.work.series.with(inputs).with(job.processors).with(job.nodes).with(job.parameters.size());
}

/// Those in its inputs, and then those on its launch lines.
[[nodiscard]] inline std::vector<double> numbers_of(const JobFeatures& job) {
  std::vector<double> numbers = job.input_measures;
  for (const Parameter& parameter : job.parameters) numbers.push_back(parameter.value);
  return numbers;
}

}  // namespace skelcast::core
