// One process at a time may act for Skelcast: the daemon, or `skelcast undo`.
#pragma once

#include <filesystem>

#include "core/files.hpp"

namespace skelcast::core {

/// Makes the state directory if need be. The lock lasts as long as the descriptor, and so cannot outlive a
/// crash. Throws when another process holds it.
[[nodiscard]] FileDescriptor lock_state(const std::filesystem::path& state_dir);

}  // namespace skelcast::core
