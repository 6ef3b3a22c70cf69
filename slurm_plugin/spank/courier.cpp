#include "slurm_plugin/spank/courier.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace skelcast::plugin {
namespace {

/// slurmstepd has threads, so all that is done between its fork and the exec must be safe in a signal
/// handler.
void exec_courier(const CourierRequest& request, const BoundedText& stage, int lifeline) {
  const int nowhere = ::open("/dev/null", O_WRONLY);
  if (::dup2(lifeline, STDIN_FILENO) < 0 || ::dup2(nowhere, STDOUT_FILENO) < 0 ||
      ::dup2(nowhere, STDERR_FILENO) < 0 || ::setsid() < 0 || ::chdir("/") != 0) {
    return;
  }
  if (::geteuid() == 0 && ::setgroups(request.other_groups.size(), request.other_groups.data()) != 0) return;
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  BoundedText user;
  BoundedText group;
  user << request.user;
  group << request.group;
  // Other users can read a process's arguments, and the destination's name is a secret.
  BoundedText destination;
  destination << "SKELCAST_DESTINATION=" << request.destination.c_str();
  const std::array<const char*, 2> environment{destination.c_str(), nullptr};
  ::execle(request.program.c_str(), "skelcast-courier", user.c_str(), group.c_str(), stage.c_str(),
           static_cast<char*>(nullptr), environment.data());
}

/// Returns the lifeline, or -1.
int spawn_courier(const CourierRequest& request, const BoundedText& directory, const BoundedText& stage) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return -1;
  const pid_t child = ::fork();
  if (child == 0) {
    if (::fork() > 0) ::_exit(EXIT_SUCCESS);
    exec_courier(request, stage, ends[0]);
    ::rmdir(directory.c_str());
    ::_exit(EXIT_FAILURE);
  }
  ::close(ends[0]);
  if (child < 0) {
    ::close(ends[1]);
    return -1;
  }
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  return ends[1];
}

}  // namespace

std::optional<Courier> start_courier(const CourierRequest& request) {
  BoundedText directory = request.stage_parent;
  directory << "/skelcast.XXXXXX";
  if (directory.overflowed() || ::mkdtemp(directory.data()) == nullptr) return std::nullopt;

  // The tracer makes only the last part, so a rank that cannot see this directory writes nothing anywhere.
  Courier courier{.stage = directory};
  courier.stage << "/traces";
  if (::lchown(directory.c_str(), request.user, request.group) == 0)
    courier.lifeline = spawn_courier(request, directory, courier.stage);
  if (courier.lifeline >= 0) return courier;
  ::rmdir(directory.c_str());
  return std::nullopt;
}

}  // namespace skelcast::plugin
