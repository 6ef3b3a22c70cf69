// The skeleton's communicators, made real.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "replayer/world.hpp"

namespace skelcast::replayer::mpi {

class MpiCommunicators final : public Communicators {
 public:
  /// Collective over the world.
  MpiCommunicators(const skeleton::Skeleton& skeleton, skeleton::Rank rank);
  MpiCommunicators(const MpiCommunicators&) = delete;
  MpiCommunicators& operator=(const MpiCommunicators&) = delete;
  ~MpiCommunicators() override;

  [[nodiscard]] std::unique_ptr<ScratchFile> open_shared_file(const std::filesystem::path& path,
                                                              std::uint32_t communicator,
                                                              bool strided) const override;
  [[nodiscard]] std::unique_ptr<Messenger> connect(const skeleton::Skeleton& skeleton) const override;

  /// MPI_COMM_NULL where this rank is not a member.
  [[nodiscard]] MPI_Comm operator[](std::uint32_t index) const { return handles_[index]; }

 private:
  skeleton::Rank rank_;
  std::vector<MPI_Comm> handles_;
};

}  // namespace skelcast::replayer::mpi
