// How well starts are forecast at submission, on a simulated site with Skelcast active.
#pragma once

#include <string_view>

#include "simulator/workload.hpp"

namespace skelcast::bench {

void print_start_errors(std::string_view name, const simulator::Workload& workload);

}  // namespace skelcast::bench
