#include "core/file_system.hpp"

#include <sys/vfs.h>

#include <cstdint>
#include <map>

namespace skelcast::core {

std::string network_file_system(std::filesystem::path path) {
  // Several of these numbers are in no header that Linux ships.
  static const std::map<std::uint32_t, const char*> kNames{
      {0x6969, "NFS"},      {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"},
      {0x00C36400, "Ceph"}, {0xFF534D42, "CIFS"},   {0xFE534D42, "SMB"},  {0x5346414F, "AFS"},
      {0x01021997, "9P"},   {0xAAD7AAEA, "PanFS"},  {0x65735546, "FUSE"}};
  struct statfs facts {};
  while (statfs(path.c_str(), &facts) != 0) {
    if (!path.has_relative_path()) return "";
    path = path.parent_path();
  }
  const auto found = kNames.find(static_cast<std::uint32_t>(facts.f_type));
  return found != kNames.end() ? found->second : "";
}

}  // namespace skelcast::core
