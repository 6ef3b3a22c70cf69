#include "tracer/wrappers/recipe.hpp"

#include <algorithm>
#include <climits>

// Where a library has these, the plain forms abort the job on a type that was made with large counts. mpi.h
// may be older or newer than the library.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] int large_envelope_of(MPI_Datatype, MPI_Count*, MPI_Count*,
                                                                MPI_Count*, MPI_Count*,
                                                                int*) __asm__("PMPI_Type_get_envelope_c");
[[gnu::weak, gnu::visibility("default")]] int large_contents_of(
    MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int*, MPI_Aint*, MPI_Count*,
    MPI_Datatype*) __asm__("PMPI_Type_get_contents_c");
}

namespace skelcast::tracer {
namespace {

struct TypeEnvelope {
  MPI_Count integers = 0;
  MPI_Count addresses = 0;
  MPI_Count large_counts = 0;
  MPI_Count parts = 0;
  int combiner = MPI_COMBINER_NAMED;
};

TypeEnvelope envelope_of(MPI_Datatype type) {
  TypeEnvelope sizes;
  if (&large_envelope_of != nullptr) {
    large_envelope_of(type, &sizes.integers, &sizes.addresses, &sizes.large_counts, &sizes.parts,
                      &sizes.combiner);
    return sizes;
  }
  int integers = 0;
  int addresses = 0;
  int parts = 0;
  PMPI_Type_get_envelope(type, &integers, &addresses, &parts, &sizes.combiner);
  return {integers, addresses, 0, parts, sizes.combiner};
}

bool is_predefined(MPI_Datatype type) {
  const int kind = envelope_of(type).combiner;
  return kind == MPI_COMBINER_NAMED || kind == MPI_COMBINER_F90_REAL || kind == MPI_COMBINER_F90_COMPLEX ||
         kind == MPI_COMBINER_F90_INTEGER;
}

/// How many of a constructor's integers come before its counts.
int integers_before_counts(int combiner) {
  if (combiner == MPI_COMBINER_SUBARRAY) return 1;
  return combiner == MPI_COMBINER_DARRAY ? 3 : 0;
}

}  // namespace

Recipe::Recipe(MPI_Datatype type) {
  const TypeEnvelope sizes = envelope_of(type);
  combiner = sizes.combiner;
  if (combiner == MPI_COMBINER_NAMED) return;
  integers.resize(sizes.integers);
  std::vector<MPI_Aint> addresses(sizes.addresses);
  std::vector<MPI_Count> counts(sizes.large_counts);
  parts.resize(sizes.parts);
  if (counts.empty()) {
    PMPI_Type_get_contents(type, static_cast<int>(sizes.integers), static_cast<int>(sizes.addresses),
                           static_cast<int>(sizes.parts), integers.data(), addresses.data(), parts.data());
    return;
  }
  large_contents_of(type, sizes.integers, sizes.addresses, sizes.large_counts, sizes.parts, integers.data(),
                    addresses.data(), counts.data(), parts.data());
  const auto room = integers.insert(integers.begin() + integers_before_counts(combiner), counts.size(), 0);
  std::ranges::transform(
      counts, room, [](MPI_Count count) { return static_cast<int>(std::min<MPI_Count>(count, INT_MAX)); });
}

Recipe::~Recipe() {
  for (MPI_Datatype& part : parts) {
    if (!is_predefined(part)) PMPI_Type_free(&part);
  }
}

}  // namespace skelcast::tracer
