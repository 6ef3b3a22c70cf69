// Tells network file systems from local ones. LMDB's shared map and locks are unsafe on the former.
#pragma once

#include <filesystem>
#include <string>

namespace skelcast::core {

/// Such as "NFS", or empty for a local one. A path that does not exist yet is judged by its parent.
[[nodiscard]] std::string network_file_system(std::filesystem::path path);

}  // namespace skelcast::core
