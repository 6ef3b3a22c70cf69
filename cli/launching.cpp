#include "cli/launching.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <system_error>

#include "core/files.hpp"
#include "core/installation.hpp"

namespace skelcast::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> environment_with(std::map<std::string, std::string> added) {
  if (::geteuid() == 0) {
    // Open MPI refuses root unless told twice, and the user has already chosen who runs this.
    added.emplace("OMPI_ALLOW_RUN_AS_ROOT", "1");
    added.emplace("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!added.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : added) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Holds back the signals that would end this process, and the one that says the child has ended.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) sigaddset(&held_, signal);
    ::sigprocmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { ::sigprocmask(SIG_SETMASK, &before_, nullptr); }

  [[nodiscard]] const sigset_t& before() const { return before_; }

  [[nodiscard]] siginfo_t next() const {
    siginfo_t signal{};
    while (::sigwaitinfo(&held_, &signal) < 0) continue;
    return signal;
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

pid_t start_child(CommandLine command, const LaunchOptions& options, const sigset_t& signal_mask) {
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  if (options.output_to_stderr) ::posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
  if (!options.reads_input)
    ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &signal_mask);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<std::string> environment = environment_with(options.environment);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, command.front().c_str(), &streams, &attributes,
                                   null_terminated(command).data(), null_terminated(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
  return child;
}

}  // namespace

PrivateDirectory::PrivateDirectory(const fs::path& parent) {
  const bool writable = ::access(parent.c_str(), W_OK) == 0;
  std::string name = (writable ? fs::absolute(parent) : fs::temp_directory_path()) / ".skelcast.XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) core::throw_errno("cannot make the directory " + name);
  path_ = name;
}

PrivateDirectory::~PrivateDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Launched launch(const CommandLine& command, const LaunchOptions& options) {
  // A parent that ignored SIGCHLD would have the child's status thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  const HeldSignals signals;
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = start_child(command, options, signals.before());

  Launched launched;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    const siginfo_t signal = signals.next();
    if (signal.si_signo == SIGCHLD) continue;
    launched.interrupted = true;
    // The terminal has signalled the child already, and a second signal makes mpirun skip its clean-up.
    if (signal.si_code != SI_KERNEL) ::kill(child, signal.si_signo);
  }
  launched.wall = std::chrono::steady_clock::now() - start;
  launched.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return launched;
}

CommandLine default_launcher(int ranks) {
  return {"mpirun", "--oversubscribe", "-np", std::to_string(ranks)};
}

skeleton::replay::Result run_replay(const ReplayRequest& request) {
  const PrivateDirectory directory(request.scratch);
  const fs::path output = directory.path() / "result";
  CommandLine command = request.launcher;
  command.insert(command.end(), {core::installed_program("skelcast-replay"), fs::absolute(request.skeleton),
                                 "--output", output, "--scratch", directory.path()});
  if (request.budget_seconds) command.push_back(fmt::format("--budget={}", *request.budget_seconds));
  if (request.deadline_seconds) command.push_back(fmt::format("--deadline={}", *request.deadline_seconds));
  if (request.scratch_mib) command.push_back(fmt::format("--scratch-mib={}", *request.scratch_mib));
  for (const std::string& user : request.trusted_users) command.push_back("--trust-user=" + user);
  if (request.system_mpi) command.emplace_back("--system-mpi");

  const Launched launched = launch(command, {.output_to_stderr = true});
  if (launched.interrupted) throw std::runtime_error("the replay was interrupted");
  if (!fs::exists(output)) {
    throw std::runtime_error(
        fmt::format("the replay under `{}` ended with status {} and left no result in {}",
                    fmt::join(request.launcher, " "), launched.status, directory.path().string()));
  }
  auto result = skeleton::replay::decode(core::read_file(output, skeleton::replay::kMaxResultBytes));
  result.launch = launched.wall;
  return result;
}

}  // namespace skelcast::cli
