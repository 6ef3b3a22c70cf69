#include "daemon/jobs/provenance.hpp"

#include <catch2/catch.hpp>

#include "tests/scheduling/two_classes.hpp"

namespace skelcast::daemon {

TEST_CASE("a trace counts for the classes that it ran on, while they stay as they were") {
  scheduling::TwoClasses cluster;
  cluster.classes[0].rates.between_nodes = {core::Seconds{1e-6}, 1e9};
  cluster.classes[1].rates.between_nodes = {core::Seconds{5e-6}, 4e9};
  const scheduling::NodeMap before{cluster.state, cluster.classes};
  const auto within = traced_at(before.set_of("b[1-2]"), before);
  const auto across = traced_at(before.set_of("s2,b1"), before);
  CHECK(where_traced(within, before).value().id == scheduling::kLarge);
  CHECK(where_traced(across, before).value().rates.between_nodes ==
        core::LinkRates{core::Seconds{5e-6}, 1e9});
  CHECK_FALSE(where_traced(traced_at(before.set_of("s[1-2]"), before), before));

  ++cluster.classes[0].generation;
  const scheduling::NodeMap after{cluster.state, cluster.classes};
  CHECK(where_traced(within, after));
  CHECK_FALSE(where_traced(across, after));
}

}  // namespace skelcast::daemon
