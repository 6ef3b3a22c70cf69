// The cap on calls to slurmctld about single jobs.

#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "daemon/context.hpp"

namespace skelcast::daemon::call_allowance_tests {

using namespace std::chrono_literals;

int spend_all(CallAllowance& allowance) {
  int calls = 0;
  while (allowance.try_spend(1)) ++calls;
  return calls;
}

TEST_CASE("calls keep to the set rate however often the daemon passes") {
  CHECK(rc::check([] {
    core::Settings settings;
    settings.rpc_rate = *rc::gen::inRange(1U, 200U);
    const core::Seconds start{1h};
    CallAllowance allowance;
    allowance.refill(settings, start);
    spend_all(allowance);

    auto now = start;
    int calls = 0;
    for (int pass = 0; pass < 50; ++pass) {
      now += std::chrono::milliseconds{*rc::gen::inRange(1, 4000)};
      allowance.refill(settings, now);
      calls += spend_all(allowance);
    }
    RC_ASSERT(std::abs(calls - settings.rpc_rate * core::Seconds{now - start}.count()) <= 1);
  }));
}

TEST_CASE("a quiet hour saves up only one interval's calls") {
  core::Settings settings;
  settings.interval = 5s;
  settings.rpc_rate = 20;
  CallAllowance allowance;
  allowance.refill(settings, 1h);
  CHECK(spend_all(allowance) == 100);
}

}  // namespace skelcast::daemon::call_allowance_tests
