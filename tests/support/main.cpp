#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#include <cstdlib>

#include "tests/support/places.hpp"

int main(int argc, char** argv) {
  // Property tests draw the same cases in every run, unless RC_PARAMS asks for others.
  ::setenv("RC_PARAMS", "seed=1", 0);
  constexpr int kSkippedForCTest = 77;
  if (Catch::Session().run(argc, argv) != 0) return EXIT_FAILURE;
  return skelcast::test::has_skipped() ? kSkippedForCTest : EXIT_SUCCESS;
}
