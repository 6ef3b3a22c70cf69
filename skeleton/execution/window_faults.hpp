// The validator's checks on the operations of one window.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skeleton/execution/meetings.hpp"

namespace skelcast::skeleton::execution {

class WindowChecker {
 public:
  /// The skeleton's communicators and files must already be known to be sound. It must outlive the checker.
  explicit WindowChecker(const Skeleton& skeleton);

  /// Returns the first fault, naming its rank and operation.
  [[nodiscard]] std::optional<std::string> find_fault(const Window& window) const;

 private:
  using Fault = std::optional<std::string>;

  [[nodiscard]] std::optional<std::size_t> position_in(std::uint32_t communicator, Rank rank) const;
  [[nodiscard]] Fault check(const Operation& operation, Rank rank) const;
  [[nodiscard]] Fault check_collective(const Collective& collective, Rank rank) const;
  [[nodiscard]] Fault check_file_access(const FileAccess& access, Rank rank) const;
  [[nodiscard]] Fault check_meeting(const Window& window, std::span<const Place> members) const;
  [[nodiscard]] Fault check_agreement(const Window& window, std::span<const Place> members) const;

  const Skeleton* skeleton_;
  /// For each communicator, its members in order of rank, each with its position.
  std::vector<std::vector<std::pair<Rank, std::uint32_t>>> positions_;
};

}  // namespace skelcast::skeleton::execution
