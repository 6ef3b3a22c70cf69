#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#include <cstdlib>

int main(int argc, char** argv) {
  // Property tests draw the same cases in every run, unless RC_PARAMS asks for others.
  ::setenv("RC_PARAMS", "seed=1", 0);
  return Catch::Session().run(argc, argv);
}
