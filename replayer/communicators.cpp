#include "replayer/communicators.hpp"

#include <algorithm>
#include <exception>

namespace skelcast::replayer {

Communicators::Communicators(const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (const auto& [members] : skeleton.communicators) {
    MPI_Comm& handle = handles_.emplace_back(MPI_COMM_NULL);
    if (std::ranges::find(members, rank) == members.end()) continue;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group_incl(world, static_cast<int>(members.size()), members.data(), &group);
    // Only the members take part, so the rows of a large grid are made side by side.
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &handle);
    MPI_Group_free(&group);
  }
  MPI_Group_free(&world);
}

Communicators::~Communicators() {
  // Freeing is collective, and a rank that is failing cannot count on the others to join it.
  if (std::uncaught_exceptions() > 0) return;
  for (MPI_Comm& handle : handles_) {
    if (handle != MPI_COMM_NULL) MPI_Comm_free(&handle);
  }
}

}  // namespace skelcast::replayer
