// The module's entry point, and the ranks as MPI knows them.
#include "replayer/world.hpp"

#include <mpi.h>

#include <exception>

#include "replayer/mpi/communicators.hpp"

namespace skelcast::replayer::mpi {
namespace {

void reduce_over(MPI_Comm ranks, std::span<double> values, Reduction reduction) {
  MPI_Op operation = MPI_SUM;
  if (reduction == Reduction::min) operation = MPI_MIN;
  if (reduction == Reduction::max) operation = MPI_MAX;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, operation, ranks);
}

class MpiGroup final : public Group {
 public:
  explicit MpiGroup(MPI_Comm members) : members_(members) {}
  MpiGroup(const MpiGroup&) = delete;
  MpiGroup& operator=(const MpiGroup&) = delete;

  ~MpiGroup() override {
    // A rank that is failing cannot count on the others to join it.
    if (std::uncaught_exceptions() == 0) MPI_Comm_free(&members_);
  }

  void barrier() const override { MPI_Barrier(members_); }
  void reduce(std::span<double> values, Reduction reduction) const override {
    reduce_over(members_, values, reduction);
  }

 private:
  MPI_Comm members_;
};

class MpiWorld final : public World {
 public:
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  }
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;
  ~MpiWorld() override { MPI_Finalize(); }

  [[nodiscard]] skeleton::Rank rank() const override { return rank_; }
  [[nodiscard]] skeleton::Rank ranks() const override { return ranks_; }
  void barrier() const override { MPI_Barrier(MPI_COMM_WORLD); }
  void abort(int status) const override { MPI_Abort(MPI_COMM_WORLD, status); }

  void reduce(std::span<double> values, Reduction reduction) const override {
    reduce_over(MPI_COMM_WORLD, values, reduction);
  }

  void broadcast(std::span<char> text) const override {
    MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  }

  [[nodiscard]] std::unique_ptr<Group> split(std::optional<int> colour) const override {
    MPI_Comm members = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, colour.value_or(MPI_UNDEFINED), 0, &members);
    return colour ? std::make_unique<MpiGroup>(members) : nullptr;
  }

  [[nodiscard]] std::unique_ptr<Communicators> communicators_of(
      const skeleton::Skeleton& skeleton) const override {
    return std::make_unique<MpiCommunicators>(skeleton, rank_);
  }

 private:
  int rank_ = 0;
  int ranks_ = 0;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] World* skelcast_start_world() { return new MpiWorld; }

}  // namespace skelcast::replayer::mpi
