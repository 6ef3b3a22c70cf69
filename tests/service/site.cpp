#include "tests/service/site.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>
#include <thread>

#include "core/files.hpp"
#include "tests/cache/samples.hpp"

namespace skelcast::test {
namespace {

bool enter_private_network() {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  if (unshare(user == 0 ? CLONE_NEWNET : CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
  if (user != 0) {
    std::ofstream("/proc/self/uid_map") << fmt::format("{0} {0} 1", user);
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/gid_map") << fmt::format("{0} {0} 1", group);
  }
  const core::FileDescriptor any_socket(::socket(AF_INET, SOCK_DGRAM, 0));
  ifreq loopback{};
  std::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  return ioctl(any_socket.get(), SIOCSIFFLAGS, &loopback) == 0;
}

bool munged_answers(const std::string& socket) {
  try {
    return !rpc::Credentials{socket}.encode("", std::nullopt).empty();
  } catch (const rpc::AuthenticationError&) {
    return false;
  }
}

}  // namespace

bool can_run_services() {
  static const bool kPrivate = enter_private_network();
  if (!kPrivate) cannot_run("a private network needs root, or user namespaces");
  return kPrivate;
}

bool can_be_other_users() {
  if (geteuid() == 0) return can_run_services();
  cannot_run("acting as other users needs root");
  return false;
}

void as_user(core::UserId user, const std::function<void()>& work) {
  const auto change_and_work = [&] {
    // The system call changes one thread, where libc's seteuid would change them all.
    if (syscall(SYS_setresuid, -1, core::raw(user), -1) != 0) core::throw_errno("cannot change user");
    work();
  };
  std::async(std::launch::async, change_and_work).get();
}

Munged::Munged() {
  std::filesystem::permissions(directory_.path(), std::filesystem::perms{0755});
  core::replace_file(directory_ / "key", core::digest_of(socket()).hex());
  const std::string command = fmt::format(
      "cd {} && PATH=$PATH:/usr/sbin exec munged --foreground --force --key-file \"$PWD/key\" "
      "--socket \"$PWD/socket\" --pid-file \"$PWD/pid\" --seed-file \"$PWD/seed\" 2>log",
      shell_word(directory_.path().string()));
  process_ = fork();
  if (process_ < 0) core::throw_errno("cannot start munged");
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(EXIT_FAILURE);
  }
  while (!munged_answers(socket())) {
    if (waitpid(process_, nullptr, WNOHANG) != 0) {
      throw std::runtime_error("munged did not start: " + core::read_file(directory_ / "log", kMebibyte));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

Munged::~Munged() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

daemon::Health ScriptedControl::health() const {
  const std::scoped_lock lock(mutex_);
  return {.configuration = configuration_,
          .last_pass = core::now() - silence.load(),
          .trouble = trouble_,
          .jobs_are_private = jobs_are_private,
          .passes = ++passes_,
          .pending_jobs = 3,
          .penalties = {{kAlice, core::now() + std::chrono::hours{2}}}};
}

daemon::NodeReport ScriptedControl::nodes() const {
  const std::scoped_lock lock(mutex_);
  const core::LinkRates memory{core::Seconds{4e-7}, 9e9};
  return {.classes = {{.id = core::NodeClassId{1},
                       .name = "fast",
                       .nodes = {"n1", "n2"},
                       .hardware = "2 x 16 cores",
                       .rates = {{{4, 4, 4, 4}}, memory, {core::Seconds{6e-5}, 6e7}}},
                      {.id = core::NodeClassId{2},
                       .name = "slow",
                       .nodes = {"n3", "n4"},
                       .hardware = "2 x 8 cores",
                       .rates = {{{1, 1, 1, 1}}, memory, {core::Seconds{2e-6}, 1e10}}}},
          .surveying = !trouble_.empty(),
          .trouble = trouble_,
          .processors = 8,
          .class_processors = {4, 4}};
}

core::SkeletonSummary ScriptedControl::inspect(core::UserId /*owner*/, std::string_view skeleton) {
  constexpr std::string_view kStart = "skeleton ";
  if (!skeleton.starts_with(kStart)) throw std::runtime_error("not a Skelcast skeleton");
  return {.identity = core::digest_of(skeleton),
          .program = std::string(skeleton.substr(kStart.size())),
          .ranks = 2};
}

void ScriptedControl::configure(const std::string& priority_parameters) {
  const std::scoped_lock lock(mutex_);
  configuration_ = core::parse_settings(priority_parameters);
}

void ScriptedControl::trouble(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  trouble_ = cause;
}

Site::Site(std::optional<core::UserId> slurm_user) : cache(directory / "cache", kSmallLimits) {
  const std::string parameters = "skelcast_port=7001,skelcast_interval=0.2s";
  endpoint = {"127.0.0.1", 7001, {munged.socket()}, slurm_user ? core::raw(*slurm_user) : geteuid()};
  const auto conf = directory.write(
      "slurm.conf",
      fmt::format("SlurmctldHost=ctl({})\nSlurmUser={}\nAuthInfo=socket={}\nPriorityParameters={}\n",
                  endpoint.host, endpoint.slurm_user, endpoint.credentials.munge_socket, parameters));
  setenv("SLURM_CONF", conf.c_str(), 1);
  control.configure(parameters);
  server.emplace(control.health().configuration.settings, cache, control);
}

nlohmann::json Site::ask(core::UserId user, const std::string& operation, const nlohmann::json& arguments,
                         const std::string& attachment) const {
  rpc::Message reply;
  as_user(user, [&] {
    reply = call(endpoint, {operation, arguments.dump(), attachment}, std::chrono::minutes(2));
  });
  return nlohmann::json::parse(reply.text);
}

Finished Site::skelcast(const std::string& arguments) const {
  return run(fmt::format("cd {} && skelcast {}", shell_word(directory.path().string()), arguments));
}

nlohmann::json Site::document(const std::string& arguments) const {
  const Finished finished = skelcast(arguments + " --json");
  if (finished.status != 0) throw std::runtime_error(finished.err);
  return nlohmann::json::parse(finished.out);
}

std::vector<daemon::QueuedJob> ScriptedControl::queue(std::optional<core::UserId> user) {
  const core::JobRequest request{.user = user.value_or(core::UserId{0}), .partitions = "short,long"};
  return {{.id = core::JobId{7}, .shown_id = "7", .name = "melt", .request = request, .is_running = true},
          {.id = core::JobId{8}, .shown_id = "8_[2-9]", .name = "sweep", .request = {.user = request.user}}};
}

daemon::JobEstimate ScriptedControl::estimate(const daemon::Proposal& proposal) {
  const std::scoped_lock lock{mutex_};
  proposal_ = proposal;
  return {.starts = {{"short"}}, .reason = "nothing like it has run"};
}

daemon::Proposal ScriptedControl::last_proposal() const {
  const std::scoped_lock lock{mutex_};
  return proposal_;
}

}  // namespace skelcast::test
