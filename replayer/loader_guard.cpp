// libskelcast-guard.so: an LD_AUDIT module for a replay under the job's MPI. That library loads others,
// through search paths and components that only it knows, and this checks each before any of its code runs.
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "replayer/trust.hpp"

#pragma GCC visibility push(default)
extern "C" {

unsigned int la_version(unsigned int /*version*/) { return 1; }

unsigned int la_objopen(link_map* map, Lmid_t /*lmid*/, uintptr_t* /*cookie*/) {
  using namespace skelcast::replayer;
  // The program itself and the kernel's own library have no path.
  if (*map->l_name == '\0' || std::strcmp(map->l_name, "linux-vdso.so.1") == 0) return 0;
  static const auto* const trusted = [] {
    const char* text = std::getenv(kTrustedUsersVariable);
    return new TrustedUsers{text == nullptr ? "" : text};
  }();
  if (const auto doubt = trusted->find_doubt(map->l_name)) {
    std::fprintf(stderr, "skelcast-replay: the job's MPI needs %s, which is not safe to load: %s\n",
                 map->l_name, doubt->c_str());
    _exit(EXIT_FAILURE);
  }
  return 0;
}
}
#pragma GCC visibility pop
