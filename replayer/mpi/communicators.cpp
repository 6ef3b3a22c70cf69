#include "replayer/mpi/communicators.hpp"

#include <algorithm>
#include <exception>

#include "replayer/mpi/messenger.hpp"
#include "replayer/mpi/shared_file.hpp"

namespace skelcast::replayer::mpi {

MpiCommunicators::MpiCommunicators(const skeleton::Skeleton& skeleton, skeleton::Rank rank) : rank_(rank) {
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

MpiCommunicators::~MpiCommunicators() {
  // Freeing is collective, and a rank that is failing cannot count on the others to join it.
  if (std::uncaught_exceptions() > 0) return;
  for (MPI_Comm& handle : handles_) {
    if (handle != MPI_COMM_NULL) MPI_Comm_free(&handle);
  }
}

std::unique_ptr<ScratchFile> MpiCommunicators::open_shared_file(const std::filesystem::path& path,
                                                                std::uint32_t communicator,
                                                                bool strided) const {
  MPI_Comm members = handles_[communicator];
  return members == MPI_COMM_NULL ? nullptr : open_together(path, members, strided);
}

std::unique_ptr<Messenger> MpiCommunicators::connect(const skeleton::Skeleton& skeleton) const {
  return std::make_unique<MpiMessenger>(skeleton, rank_, *this);
}

}  // namespace skelcast::replayer::mpi
