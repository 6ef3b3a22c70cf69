#include "core/process.hpp"

#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/support/places.hpp"

namespace skelcast::core {
namespace {

constexpr UserId kNobody{65534};

std::string run_script(UserId user, const std::string& script, const ProcessLimits& limits = {}) {
  return run_as(user, {{"/bin/sh"}}, script, limits);
}

}  // namespace

TEST_CASE("a worker has its owner's rights, and none of the daemon's groups or environment") {
  if (::geteuid() != 0) return test::cannot_run("changing user needs root");
  const test::TemporaryDirectory private_to_root;
  const auto secret = private_to_root.write("secret", "text");

  CHECK(run_script(kNobody, "id -u; id -G; echo ${HOME-unset}") == "65534\n65534\nunset\n");
  CHECK_THROWS_WITH(run_script(kNobody, "cat " + secret.string()), Catch::Contains("Permission denied"));
}

TEST_CASE("a worker that passes a limit is stopped, and the limit is named") {
  const UserId self{::geteuid()};
  CHECK_THROWS_WITH(run_script(self, "exec sleep 100", {.time = std::chrono::seconds{1}}),
                    Catch::Contains("limit of 1 s"));
  CHECK_THROWS_WITH(run_script(self, "exec yes", {.output_bytes = 4096}), Catch::Contains("SIGXFSZ"));
  CHECK(run_script(self, "ulimit -v", {.memory_bytes = 64 << 20}) == "65536\n");
}

}  // namespace skelcast::core
