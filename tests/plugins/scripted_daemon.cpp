#include "tests/plugins/scripted_daemon.hpp"

#include <utility>

#include "core/files.hpp"
#include "core/job/secret.hpp"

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

core::Digest ScriptedDaemon::key_of(const std::string& options, const std::string& body) const {
  const core::JobId id = cluster_.submit("--hold " + options, body);
  cluster_.ask("scancel " + text(id));
  return core::toggle_mask(cluster_.mark(id), core::Snapshot{}.secret).submit_key;
}

void narrow(const Cluster& cluster, core::JobId id, const std::string& excluded_nodes,
            const std::string& own) {
  core::JobMark mark = cluster.mark(id);
  mark.placed_on = core::NodeClassId{1};
  mark.user_exclusions = own;
  mark.written_exclusions = core::digest_of(excluded_nodes);
  cluster.ask("scontrol update job " + text(id) + " ExcNodeList=" + shell_word(excluded_nodes) +
                  " AdminComment=" + shell_word(core::with_mark("", mark)),
              "root");
}

int site_factor_of(const Cluster& cluster, core::JobId id) {
  return std::stoi(cluster.ask("sprio --noheader --format %S --jobs " + text(id), "root"));
}

}  // namespace skelcast::test
