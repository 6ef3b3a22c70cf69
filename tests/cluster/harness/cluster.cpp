#include "tests/cluster/harness/cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iostream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "core/files.hpp"

namespace skelcast::test {
namespace {

std::string script_for(std::string_view cluster_name) {
  return fmt::format("SKELCAST_CLUSTER={} {} ", cluster_name,
                     shell_word(source_path("scripts/cluster").string()));
}

std::string own_cluster_name() {
  static int made = 0;
  return fmt::format("test-{}-{}", ::getpid(), ++made);
}

// A --prefix among the options comes later, and so wins.
std::string up_command(const std::string& options) {
  return fmt::format("up --prefix {} {}", shell_word(built_path("").string()), options);
}

void start_shared_cluster_until_exit() {
  output_of(script_for(SKELCAST_SHARED_CLUSTER) + up_command(SKELCAST_SHARED_OPTIONS));
  std::atexit([] { test::run(script_for(SKELCAST_SHARED_CLUSTER) + "down"); });
}

/// A value runs on until the next word of the form `Name=`.
JobFields parse_job_fields(const std::string& line) {
  JobFields fields;
  std::string* value = nullptr;
  std::istringstream words{line};
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos && std::isupper(static_cast<unsigned char>(word.front())) != 0) {
      value = &(fields[word.substr(0, equals)] = word.substr(equals + 1));
    } else if (value != nullptr) {
      *value += " " + word;
    }
  }
  return fields;
}

}  // namespace

bool can_run_clusters() {
  if (::geteuid() != 0) cannot_run("a private cluster needs root");
  return ::geteuid() == 0;
}

bool has_site_factor_plugin() { return exists(built_path("lib/skelcast/site_factor_skelcast.so")); }

bool can_run_site_factor() {
  if (!has_site_factor_plugin())
    cannot_run("site_factor/skelcast needs Slurm's source; run scripts/slurm-source");
  return has_site_factor_plugin() && can_run_clusters();
}

void wait_until(std::string_view what, const std::function<bool()>& has_happened, core::Seconds patience) {
  constexpr std::chrono::milliseconds kLongestPause{500};
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds pause{50}; !has_happened(); pause = std::min(pause * 3 / 2, kLongestPause)) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(fmt::format("waited {:.0f} s in vain until {}", patience.count(), what));
    }
    std::this_thread::sleep_for(pause);
  }
}

Cluster Cluster::shared() { return {Lifetime::shared, ""}; }

Cluster Cluster::start(const std::string& options) { return {Lifetime::own, options}; }

Cluster::Cluster(Lifetime lifetime, const std::string& options)
    : lifetime_(lifetime),
      script_(script_for(lifetime == Lifetime::own ? own_cluster_name() : SKELCAST_SHARED_CLUSTER)) {
  using std::filesystem::perms;
  std::filesystem::permissions(directory_.path(), perms::all | perms::sticky_bit);
  if (lifetime == Lifetime::own) {
    control(up_command(options));
  } else if (run("true", "root").status == 0) {
    control("reset");
  } else {
    start_shared_cluster_until_exit();
  }
}

Cluster::~Cluster() {
  if (std::uncaught_exceptions() > 0) {
    std::cerr << test::run(fmt::format("cd \"$({}path logs)\" && tail -n 25 s*.log", script_)).out;
  }
  if (lifetime_ == Lifetime::own) test::run(script_ + "down");
}

std::string Cluster::control(const std::string& arguments) const {
  std::string printed =
      output_of(fmt::format("cd {} && {}{}", shell_word(directory_.path().string()), script_, arguments));
  if (printed.ends_with('\n')) printed.pop_back();
  return printed;
}

std::filesystem::path Cluster::path(const std::string& name) const { return control("path " + name); }

Finished Cluster::run(const std::string& command, std::string_view user) const {
  return test::run(fmt::format("cd {} && {}run --user {} bash -c {}", shell_word(directory_.path().string()),
                               script_, user, shell_word(command)));
}

std::string Cluster::ask(const std::string& command, std::string_view user) const {
  return control(fmt::format("run --user {} bash -c {}", user, shell_word(command)));
}

core::JobId Cluster::submit(const std::string& options, const std::string& body,
                            std::string_view user) const {
  const std::string id =
      ask(fmt::format("sbatch --parsable {} <<<{}", options, shell_word("#!/bin/bash\n" + body)), user);
  return core::JobId{static_cast<std::uint32_t>(std::stoul(id))};
}

JobFields Cluster::job(core::JobId id) const {
  return parse_job_fields(ask("scontrol --oneliner show job " + text(id), "root"));
}

core::JobMark Cluster::mark(core::JobId id) const { return core::find_mark(job(id)["AdminComment"]); }

std::string Cluster::output(core::JobId id) const {
  constexpr std::size_t kMaxOutputBytes = 64 << 20;
  return core::read_file(directory_ / fmt::format("slurm-{}.out", text(id)), kMaxOutputBytes);
}

JobFields Cluster::wait_for_start(core::JobId id) const {
  JobFields fields;
  wait_until("job " + text(id) + " starts", [&] {
    fields = job(id);
    return fields.at("JobState") != "PENDING";
  });
  return fields;
}

JobFields Cluster::wait_for_end(core::JobId id) const {
  static const std::set<std::string> kUnfinished{"PENDING", "CONFIGURING", "RUNNING", "SUSPENDED",
                                                 "COMPLETING"};
  JobFields fields;
  wait_until("job " + text(id) + " ends", [&] {
    fields = job(id);
    return !kUnfinished.contains(fields.at("JobState"));
  });
  return fields;
}

int Cluster::daemon_memory_kib(std::string_view field) const {
  return std::stoi(control(fmt::format("run --host ctl awk '/{}/ {{ print $2 }}' /proc/$(cat {})/status",
                                       field, shell_word((path("root") / "skelcastd.pid").string()))));
}

bool Cluster::marks_jobs(std::string_view user) const {
  const std::string shown =
      ask("job=$(sbatch --parsable --hold --wrap true) && scontrol -o show job $job && scancel $job", user);
  return core::find_mark(parse_job_fields(shown)["AdminComment"]).role == core::JobRole::user;
}

}  // namespace skelcast::test
