#include "tests/plugins/scripted_daemon.hpp"

#include <utility>

#include "core/files.hpp"

namespace skelcast::test {

ScriptedDaemon::ScriptedDaemon(const std::string& options)
    : cluster_(Cluster::start("--no-daemon " + options)),
      snapshot_file_(cluster_.path("state") / "snapshot") {}

void ScriptedDaemon::write(const core::Snapshot& snapshot) const {
  core::replace_file(snapshot_file_, core::encode_snapshot(snapshot), 0644);
}

void ScriptedDaemon::publish(core::Snapshot snapshot) const {
  // Going through an expired snapshot is what makes the arrival of the new one visible.
  write({});
  wait_until("job_submit drops the old snapshot", [&] { return !cluster_.marks_jobs(); });
  snapshot.expires = core::now() + std::chrono::hours{1};
  write(snapshot);
  wait_until("job_submit reads the snapshot", [&] { return cluster_.marks_jobs(); });
}

core::KnownWork ScriptedDaemon::work_of(const std::string& options, const std::string& body) const {
  const core::JobId id = cluster_.submit("--hold " + options, body);
  const auto user = static_cast<std::uint32_t>(std::stoul(cluster_.ask("scancel " + text(id) + " && id -u")));
  return {.user = core::UserId{user}, .submit_key = cluster_.mark(id).value().submit_key};
}

int site_factor_of(const Cluster& cluster, core::JobId id) {
  return std::stoi(cluster.ask("sprio --noheader --format %S --jobs " + text(id), "root"));
}

}  // namespace skelcast::test
