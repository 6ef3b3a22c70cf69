#include "tracer/courier/detach.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "core/files.hpp"

namespace skelcast::tracer::courier {

void leave_job_cgroups() {
  std::ifstream groups{"/proc/self/cgroup"};
  // Each line is NUMBER:CONTROLLERS:PATH, with no controllers under cgroup v2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (path.find("/job_") == std::string::npos && path.find("/step_") == std::string::npos) continue;
    // The root is where slurmstepd itself goes at a step's end.
    std::ofstream{std::filesystem::path{"/sys/fs/cgroup"} / controllers / "cgroup.procs", std::ios::in}
        << getpid();
  }
}

void become_user(uid_t user, gid_t group) {
  if (setresgid(group, group, group) != 0 || setresuid(user, user, user) != 0 ||
      prctl(PR_SET_DUMPABLE, 0) != 0)
    core::throw_errno("cannot become user " + std::to_string(user));
}

}  // namespace skelcast::tracer::courier
