// skelcast-shapes SHAPE [LENGTH]: runs one of the benchmark's MPI programs.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string_view>
#include <vector>

#include "bench/programs/shapes.hpp"

namespace skelcast::shapes {

int Run::steps(int usual) const { return std::max(1, static_cast<int>(std::lround(usual * length))); }

}  // namespace skelcast::shapes

int main(int argc, char** argv) {
  namespace shapes = skelcast::shapes;
  const std::map<std::string_view, double (*)(const shapes::Run&)> programs{
      {"independent", shapes::independent}, {"clocked", shapes::clocked}, {"sort", shapes::bucket_sort},
      {"wavefront", shapes::wavefront},     {"solver", shapes::solver},   {"workers", shapes::workers},
      {"sleepers", shapes::sleepers},       {"tiles", shapes::tiles},     {"checkpoint", shapes::checkpoint}};

  const std::vector<const char*> arguments(argv + 1, argv + argc);
  shapes::Run run;
  if (arguments.size() == 2) run.length = std::strtod(arguments[1], nullptr);
  if (arguments.empty() || arguments.size() > 2 || !programs.contains(arguments[0]) || !(run.length > 0)) {
    std::cerr << "usage: skelcast-shapes SHAPE [LENGTH], with a positive LENGTH and one of:";
    for (const auto& [name, program] : programs) std::cerr << ' ' << name;
    std::cerr << '\n';
    return 2;
  }

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &run.ranks);
  const double checksum = programs.at(arguments[0])(run);
  if (run.rank == 0) std::cout << arguments[0] << " checksum " << checksum << '\n';
  MPI_Finalize();
  return 0;
}
