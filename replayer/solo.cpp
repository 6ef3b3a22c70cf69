#include "replayer/solo.hpp"

#include <cstdlib>
#include <stdexcept>

namespace skelcast::replayer {
namespace {

[[noreturn]] void refuse_mpi_call() {
  throw std::runtime_error("the skeleton holds MPI calls, but says that its run used no MPI");
}

class SoloMessenger final : public Messenger {
 public:
  void run(const skeleton::Send& /*send*/) override { refuse_mpi_call(); }
  void run(const skeleton::Receive& /*receive*/) override { refuse_mpi_call(); }
  void run(const skeleton::Wait& /*wait*/) override { refuse_mpi_call(); }
  void run(const skeleton::Collective& /*collective*/) override { refuse_mpi_call(); }
  void poll(std::uint64_t /*times*/) override {}
};

class SoloCommunicators final : public Communicators {
 public:
  [[nodiscard]] std::unique_ptr<ScratchFile> open_shared_file(const std::filesystem::path& /*path*/,
                                                              std::uint32_t /*communicator*/,
                                                              bool /*strided*/) const override {
    refuse_mpi_call();
  }

  [[nodiscard]] std::unique_ptr<Messenger> connect(const skeleton::Skeleton& /*skeleton*/) const override {
    return std::make_unique<SoloMessenger>();
  }
};

class SoloWorld final : public World {
 public:
  [[nodiscard]] skeleton::Rank rank() const override { return 0; }
  [[nodiscard]] skeleton::Rank ranks() const override { return 1; }
  void barrier() const override {}
  void reduce(std::span<double> /*values*/, Reduction /*reduction*/) const override {}
  void broadcast(std::span<char> /*text*/) const override {}
  void abort(int status) const override { std::_Exit(status); }

  [[nodiscard]] std::unique_ptr<Group> split(std::optional<int> colour) const override {
    return colour ? std::make_unique<SoloWorld>() : nullptr;
  }

  [[nodiscard]] std::unique_ptr<Communicators> communicators_of(
      const skeleton::Skeleton& /*skeleton*/) const override {
    return std::make_unique<SoloCommunicators>();
  }
};

}  // namespace

World* start_solo() { return new SoloWorld; }

}  // namespace skelcast::replayer
