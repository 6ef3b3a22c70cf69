// The communicators and files that a skeleton's windows use, numbered as they are first needed.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::windows {

class Catalogue {
 public:
  /// Fills the skeleton's communicators and files. Both arguments must outlive the catalogue.
  Catalogue(const matching::Run& run, Skeleton& skeleton);

  /// Communicators with the same members stay apart, since their collectives need not be in one order.
  [[nodiscard]] std::uint32_t communicator(std::uint32_t of_run);

  /// Many files are replayed as few: what counts is how they are accessed.
  [[nodiscard]] std::uint32_t file(Rank rank, const matching::Call& call);

  [[nodiscard]] bool is_shared(std::uint32_t file) const {
    return skeleton_->files[file].communicator.has_value();
  }

 private:
  /// A communicator of the run for MPI-IO, or kNoIndex for POSIX.
  using Sharers = std::uint32_t;

  const matching::Run* run_;
  Skeleton* skeleton_;
  std::map<std::uint32_t, std::uint32_t> communicators_;
  /// For each rank's POSIX files and each communicator's MPI-IO files: the order of their first use.
  std::map<std::pair<Sharers, Rank>, std::map<trace::FileId, std::size_t>> turns_;
  std::map<std::tuple<Sharers, std::size_t, bool>, std::uint32_t> files_;
};

}  // namespace skelcast::skeleton::windows
