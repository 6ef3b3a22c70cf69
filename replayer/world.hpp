// The ranks of a replay, and all that they do together. A module implements this for each MPI's ABI (mpi/),
// and solo.hpp for a run that used none.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "replayer/scratch_file.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

/// One rank's messages and collectives.
class Messenger {
 public:
  virtual ~Messenger() = default;

  virtual void run(const skeleton::Send& send) = 0;
  virtual void run(const skeleton::Receive& receive) = 0;
  virtual void run(const skeleton::Wait& wait) = 0;
  virtual void run(const skeleton::Collective& collective) = 0;

  /// Tests a request that never completes. Each test drives MPI's progress, which on TCP is a system call.
  virtual void poll(std::uint64_t times) = 0;
};

/// A skeleton's communicators, made real. It must outlive what it makes.
class Communicators {
 public:
  virtual ~Communicators() = default;

  /// Collective over the communicator, as is closing the file. Null where this rank is not a member.
  [[nodiscard]] virtual std::unique_ptr<ScratchFile> open_shared_file(const std::filesystem::path& path,
                                                                      std::uint32_t communicator,
                                                                      bool strided) const = 0;

  /// Collective over the world. Ends with every connection made, since the traced run paid for that only
  /// once.
  [[nodiscard]] virtual std::unique_ptr<Messenger> connect(const skeleton::Skeleton& skeleton) const = 0;
};

enum class Reduction : std::uint8_t { sum, min, max };

/// Some ranks. Each function is collective over them.
class Group {
 public:
  virtual ~Group() = default;

  virtual void barrier() const = 0;
  /// Leaves the result in `values` on every rank.
  virtual void reduce(std::span<double> values, Reduction reduction) const = 0;

  [[nodiscard]] double reduced(double value, Reduction reduction) const {
    reduce({&value, 1}, reduction);
    return value;
  }
};

/// Destroying it ends MPI.
class World : public Group {
 public:
  [[nodiscard]] virtual skeleton::Rank rank() const = 0;
  [[nodiscard]] virtual skeleton::Rank ranks() const = 0;

  /// From rank 0.
  virtual void broadcast(std::span<char> text) const = 0;
  /// The ranks that give the same colour. Null for one that gives none.
  [[nodiscard]] virtual std::unique_ptr<Group> split(std::optional<int> colour) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Communicators> communicators_of(
      const skeleton::Skeleton& skeleton) const = 0;

  /// Not collective: ends every rank, and does not return.
  virtual void abort(int status) const = 0;
};

/// What a module exports. It initialises MPI, and the caller owns the result.
using StartWorld = World*();
inline constexpr const char* kStartWorldSymbol = "skelcast_start_world";

}  // namespace skelcast::replayer
