// `scripts/bench skeleton [folding|scale|sampling|lammps]`: how fast skeletons are built, and how small and
// how representative they are.
#include <fmt/format.h>

#include <array>
#include <string_view>
#include <utility>

#include "bench/skeleton/parts.hpp"

int main(int argc, char** argv) {
  using namespace skelcast::bench;
  constexpr std::array kParts{std::pair{"folding", &measure_folding}, std::pair{"scale", &measure_scale},
                              std::pair{"sampling", &measure_sampling}, std::pair{"lammps", &measure_lammps}};
  bool ran = false;
  for (const auto& [name, measure] : kParts) {
    if (argc > 1 && std::string_view(argv[1]) != name) continue;
    fmt::print("\n## {}\n\n", name);
    measure();
    ran = true;
  }
  if (!ran) fmt::print(stderr, "usage: {} [folding|scale|sampling|lammps]\n", argv[0]);
  return ran ? 0 : 2;
}
