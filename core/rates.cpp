#include "core/rates.hpp"

#include <algorithm>
#include <cmath>

namespace skelcast::core {

ComputeChange compare_kernels(const KernelRates& from, const KernelRates& to) {
  double mean = 0;
  double mean_square = 0;
  for (const Kernel kernel : kKernels) {
    const double change = std::log(from[kernel] / to[kernel]);
    mean += change / kKernels.size();
    mean_square += change * change / kKernels.size();
  }
  return {std::exp(mean), std::sqrt(std::max(0.0, mean_square - mean * mean))};
}

}  // namespace skelcast::core
