#include "slurm_plugin/spank/courier.hpp"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "slurm_plugin/spank/environment.hpp"

namespace skelcast::plugin {
namespace {

/// slurmstepd has threads, so all that is done between its fork and the exec must be safe in a signal
/// handler.
void exec_courier(const CourierRequest& request, const BoundedText& stage, pid_t step, int lifeline,
                  int readiness) {
  const int nowhere = ::open("/dev/null", O_WRONLY);
  if (::dup2(lifeline, STDIN_FILENO) < 0 || ::dup2(readiness, STDOUT_FILENO) < 0 ||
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
  BoundedText watched;
  watched << "SKELCAST_WATCHED=" << static_cast<unsigned>(step) << " " << request.watched_cpus
          << (request.reports ? " 1" : " 0");
  BoundedText directory;
  directory << "SKELCAST_DIRECTORY=" << request.directory.c_str();
  std::array<const char*, 7> environment{destination.c_str(), watched.c_str(), directory.c_str()};
  if (request.traced_environment != nullptr) {
    environment[3] = "SKELCAST_WOULD_TRACE=1";
    environment[4] = entry_in(request.traced_environment, "HOME");
    if (environment[4] == nullptr) environment[4] = "HOME=";
    environment[5] = entry_in(request.traced_environment, "PATH");
  }
  ::execle(request.program.c_str(), "skelcast-courier", user.c_str(), group.c_str(), stage.c_str(),
           static_cast<char*>(nullptr), environment.data());
}

bool spawn_courier(const CourierRequest& request, const BoundedText& directory, Courier& courier) {
  std::array lifeline{-1, -1};
  std::array readiness{-1, -1};
  // The tasks will be forked by this very thread.
  const pid_t step = ::gettid();
  const bool has_pipes =
      ::pipe2(lifeline.data(), O_CLOEXEC) == 0 && ::pipe2(readiness.data(), O_CLOEXEC) == 0;
  const pid_t child = has_pipes ? ::fork() : -1;
  if (child == 0) {
    if (::fork() > 0) ::_exit(EXIT_SUCCESS);
    exec_courier(request, courier.stage, step, lifeline[0], readiness[1]);
    ::rmdir(directory.c_str());
    ::_exit(EXIT_FAILURE);
  }
  for (const int theirs : {lifeline[0], readiness[1]}) ::close(theirs);
  if (child < 0) {
    for (const int ours : {lifeline[1], readiness[0]}) ::close(ours);
    return false;
  }
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  courier.lifeline = lifeline[1];
  courier.readiness = readiness[0];
  return true;
}

}  // namespace

std::optional<Courier> start_courier(const CourierRequest& request) {
  BoundedText directory = request.stage_parent;
  directory << "/skelcast.XXXXXX";
  if (directory.overflowed() || ::mkdtemp(directory.data()) == nullptr) return std::nullopt;

  // The tracer makes only the last part, so a rank that cannot see this directory writes nothing anywhere.
  Courier courier{.stage = directory};
  courier.stage << "/traces";
  if (::lchown(directory.c_str(), request.user, request.group) == 0 &&
      spawn_courier(request, directory, courier))
    return courier;
  ::rmdir(directory.c_str());
  return std::nullopt;
}

void await_readiness(Courier& courier) {
  if (courier.readiness < 0) return;
  constexpr int kPatienceMilliseconds = 2000;
  pollfd pipe{.fd = std::exchange(courier.readiness, -1)};
  ::poll(&pipe, 1, kPatienceMilliseconds);
  pipe.events = POLLIN;
  courier.lets_trace = ::poll(&pipe, 1, 0) > 0 && (pipe.revents & POLLIN) != 0;
  ::close(pipe.fd);
}

}  // namespace skelcast::plugin
