// For the two small libraries that lead to the tracer. They are linked against nothing, so that they load
// beside any glibc, and take its functions from whatever the process has.
#pragma once

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

// Before glibc 2.34 it is in a library that the process may lack.
#pragma weak dladdr

namespace skelcast::tracer {

using PathText = std::array<char, PATH_MAX>;

/// The absolute directory of the library that this is compiled into. False when it cannot be told.
[[nodiscard]] inline bool find_own_directory(PathText& directory) {
  static const char kInThisLibrary = 0;
  Dl_info self{};
  if (&dladdr == nullptr || dladdr(&kInThisLibrary, &self) == 0) return false;
  if (realpath(self.dli_fname, directory.data()) == nullptr) return false;
  *std::strrchr(directory.data(), '/') = '\0';
  return true;
}

}  // namespace skelcast::tracer
