// Whatever stands in PriorityParameters, parsing must neither throw nor crash: it runs inside slurmctld.
#include "core/settings.hpp"

#include <cstddef>
#include <cstdint>

#include "core/job/eligibility.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto parsed = skelcast::core::parse_settings({reinterpret_cast<const char*>(data), size});
  (void)skelcast::core::describe_settings(parsed.settings);
  (void)skelcast::core::eligibility({.user_name = "user", .account = "account", .partitions = "a,b"},
                                    parsed.settings);
  return 0;
}
