// A Slurm in memory, with Skelcast's two plugins and a clock. Jobs take whole nodes, and start by priority
// with EASY backfill. It is for what a real one cannot be made to do on cue, or in seconds.
#pragma once

#include <functional>
#include <map>
#include <random>

#include "daemon/clock.hpp"
#include "slurm/client.hpp"
#include "tests/clustering/planted.hpp"

namespace skelcast::test {

inline constexpr core::UserId kServiceUser{999};
inline constexpr std::uint32_t kCpusPerNode = 4;

/// What a script does. One named such as `solver 20` runs that program with that number. Its times are those
/// of a node of speed 1.
struct Script {
  core::Seconds outside{0};
  /// Zero for a script without MPI.
  core::Seconds launch{0};
  core::ScriptLimit limit = core::ScriptLimit::none;
  /// What the watcher sees it run, if not itself.
  std::string wraps{};
};

/// The input of one user's script.
struct Deck {
  /// What it multiplies the script's times by.
  double length = 1;
  bool readable = true;
  std::vector<core::Seconds> deadlines{};
};

struct Submitted {
  std::string script;
  /// As its owner and the administrators have left it.
  std::string excluded_nodes;
  std::int32_t site_factor = 0;
  /// The deck that it started with.
  Deck deck;
};

class MemorySlurm final : public slurm::Client, public daemon::Clock {
 public:
  explicit MemorySlurm(const std::filesystem::path& state_dir);

  void add_nodes(std::size_t count, double speed, std::uint32_t cpus = kCpusPerNode);
  [[nodiscard]] core::SlurmNode& node(const std::string& name);
  [[nodiscard]] core::SlurmJob& at(core::JobId id);
  [[nodiscard]] core::Settings& settings() { return conf.skelcast.settings; }

  core::JobId sbatch(const core::JobRequest& request, const std::string& script);
  void requeue(core::JobId id);
  void start(core::SlurmJob& job, const std::vector<std::string>& nodes);
  void end(core::SlurmJob& job, core::Ending ending);
  /// Moves the clock on, and ends the jobs that are due.
  void advance(std::chrono::seconds time);
  /// What the site_factor plugin does with the snapshot.
  void follow_snapshot();
  /// And what it does for a long queue.
  void write_index();
  void schedule();

  [[nodiscard]] core::Seconds length_on(core::JobId id, double speed) const;

  [[nodiscard]] core::Instant now() const override { return cluster.now; }
  [[nodiscard]] core::Seconds uptime() const override { return cluster.now.time_since_epoch(); }
  core::SlurmConfiguration configuration() override { return conf; }
  core::ClusterState state() override;
  core::ClusterState state_of(std::vector<core::JobId> jobs) override;
  std::optional<core::SlurmJob> job(core::JobId id) override;
  std::string script(core::JobId id) override;
  std::string saved_script(core::JobId id) override { return submitted.at(id).script; }
  core::JobId submit(const slurm::SiteJob& job) override;
  void cancel(core::JobId id) override;
  void change(const core::SlurmJob& seen, const slurm::JobChange& change) override;
  void reserve(const core::SlurmReservation& reservation) override;
  void release(const std::string& name) override;
  [[nodiscard]] std::uint64_t calls_made() const override { return calls_; }

  core::SlurmConfiguration conf;
  core::ClusterState cluster;
  PlantedCluster planted;
  std::map<std::string, Script> scripts;
  std::map<std::pair<core::UserId, std::string>, Deck> decks;
  std::map<core::JobId, Submitted> submitted;
  std::map<core::JobId, slurm::SiteJob> site_jobs;
  std::vector<core::JobId> scripts_read;
  std::size_t last_listed = 0;
  std::vector<core::JobId> cancelled;
  std::map<core::JobId, std::uint32_t> failed_changes;
  std::function<void(const core::SlurmJob&, const slurm::JobChange&)> on_change;
  std::function<void()> before_call;

  /// The share of calls that fail. An update may have been applied by then, or a part of it.
  double failure_rate = 0;
  std::mt19937_64 random{1};  // NOLINT(cert-msc*)
  /// Every call of this name fails.
  std::string refused_call;
  /// Skelcast's own jobs never end on this node.
  std::string hanging_node;

 private:
  [[nodiscard]] bool fails(std::string_view call);
  void call(std::string_view name);
  [[nodiscard]] std::vector<std::string> nodes_for(const core::SlurmJob& job) const;

  std::uint32_t last_id_ = 0;
  std::uint64_t calls_ = 0;
  /// Of each running job.
  std::map<core::JobId, core::Instant> ends_;
  /// For each busy node, when its job reaches its limit.
  std::map<std::string, core::Instant> limits_;
};

}  // namespace skelcast::test
