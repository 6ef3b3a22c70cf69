// The arguments that a derived datatype was made with.
#pragma once

#include <mpi.h>

#include <vector>

namespace skelcast::tracer {

/// Laid out as MPI_Type_get_contents gives them, also for a type that was made with large counts.
class Recipe {
 public:
  explicit Recipe(MPI_Datatype type);
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;
  ~Recipe();

  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers;
  std::vector<MPI_Datatype> parts;
};

}  // namespace skelcast::tracer
