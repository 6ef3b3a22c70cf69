#include "core/process.hpp"

#include <fmt/format.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/account.hpp"
#include "core/files.hpp"

namespace skelcast::core {
namespace {

constexpr int kCouldNotStart = 127;

struct OwnerCredentials {
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
};

OwnerCredentials credentials_of(UserId user) {
  const std::optional<Account> account = find_account(user);
  if (!account) {
    throw std::runtime_error(fmt::format("uid {} has no account on the controller", raw(user)));
  }
  int count = 0;
  ::getgrouplist(account->name.c_str(), account->group, nullptr, &count);
  std::vector<gid_t> groups(static_cast<std::size_t>(count), account->group);
  ::getgrouplist(account->name.c_str(), account->group, groups.data(), &count);
  return {raw(user), account->group, std::move(groups)};
}

/// Files in memory stand in for pipes: neither side can block the other, and RLIMIT_FSIZE caps them.
FileDescriptor memory_file(std::string_view content = {}) {
  FileDescriptor file{::memfd_create("skelcast-worker", MFD_CLOEXEC)};
  if (!file) throw_errno("cannot make a file in memory");
  write_all(file.get(), content, "a worker's input");
  ::lseek(file.get(), 0, SEEK_SET);
  return file;
}

template <class Resource>
bool set_limit(Resource resource, rlim_t value) {
  const rlimit limit{value, value};
  return ::setrlimit(resource, &limit) == 0;
}

bool become(const OwnerCredentials& owner) {
  if (::geteuid() == owner.user) return true;
  return ::setgroups(owner.groups.size(), owner.groups.data()) == 0 && ::setgid(owner.group) == 0 &&
         ::setuid(owner.user) == 0;
}

/// Runs between fork and exec in a threaded process, so it makes only system calls.
[[noreturn]] void exec_as(const OwnerCredentials& owner, char* const* words, char* const* environment,
                          std::array<int, 3> streams, const ProcessLimits& limits) {
  sigset_t no_signals;
  ::sigemptyset(&no_signals);
  const bool confined =
      ::dup2(streams[0], STDIN_FILENO) >= 0 && ::dup2(streams[1], STDOUT_FILENO) >= 0 &&
      ::dup2(streams[2], STDERR_FILENO) >= 0 && ::chdir("/") == 0 && ::setsid() >= 0 &&
      ::sigprocmask(SIG_SETMASK, &no_signals, nullptr) == 0 && set_limit(RLIMIT_AS, limits.memory_bytes) &&
      set_limit(RLIMIT_FSIZE, limits.output_bytes) && set_limit(RLIMIT_CORE, 0) && become(owner) &&
      ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
  if (confined) {
    ::closefrom(STDERR_FILENO + 1);
    // slurmctld shares this host, and comes first.
    ::setpriority(PRIO_PROCESS, 0, 5);
    ::execve(words[0], words, environment);
  }
  ::_exit(kCouldNotStart);
}

int wait_within(pid_t child, std::chrono::seconds time_limit) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  int status = 0;
  for (auto pause = 1ms; ::waitpid(child, &status, WNOHANG) == 0; pause = std::min(2 * pause, 50ms)) {
    if (std::chrono::steady_clock::now() > deadline) {
      ::kill(child, SIGKILL);
      // On a hung file system even a killed process may not end.
      std::thread{[child] { ::waitpid(child, nullptr, 0); }}.detach();
      throw std::runtime_error(fmt::format("gave up after the limit of {} s", time_limit.count()));
    }
    std::this_thread::sleep_for(pause);
  }
  return status;
}

std::vector<char*> for_exec(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(),
                         [](const auto& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

std::string complaint_in(const FileDescriptor& errors) {
  std::array<char, 512> text{};
  const ssize_t size = ::pread(errors.get(), text.data(), text.size(), 0);
  const std::string_view start{text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  std::string complaint{start.substr(0, start.find_last_not_of('\n') + 1)};
  std::ranges::replace(complaint, '\n', ' ');
  return complaint;
}

}  // namespace

std::string run_as(UserId user, const Command& command, std::string_view input, const ProcessLimits& limits) {
  const OwnerCredentials owner = credentials_of(user);
  const std::filesystem::path program = command.words.front();
  const std::vector<char*> words = for_exec(command.words);
  const std::vector<char*> environment = for_exec(command.environment);
  const std::array streams{memory_file(input), memory_file(), memory_file()};
  const auto& [in, out, errors] = streams;

  const pid_t child = ::fork();
  if (child < 0) throw_errno("cannot start " + program.string());
  if (child == 0)
    exec_as(owner, words.data(), environment.data(), {in.get(), out.get(), errors.get()}, limits);

  const int status = wait_within(child, limits.time);
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(
        fmt::format("{} was ended by SIG{}", program.filename().string(), ::sigabbrev_np(WTERMSIG(status))));
  }
  if (WEXITSTATUS(status) == kCouldNotStart) {
    throw std::runtime_error(
        fmt::format("cannot run {} as uid {}: skelcastd must be root, and every user "
                    "must be able to execute that file",
                    program.string(), owner.user));
  }
  if (WEXITSTATUS(status) != 0) throw std::runtime_error(complaint_in(errors));
  ::lseek(out.get(), 0, SEEK_SET);
  return read_all(out.get(), limits.output_bytes, "a worker's reply");
}

}  // namespace skelcast::core
