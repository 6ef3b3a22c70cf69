// A private Slurm for a test or a benchmark, driven through scripts/cluster as a user would drive it.
//
//   TEST_CASE("a job runs") {
//     if (!test::can_run_clusters()) return;
//     test::Cluster cluster = test::Cluster::shared();
//     const core::JobId job = cluster.submit("-n2", "srun hostname");
//     CHECK(cluster.wait_for_end(job).at("JobState") == "COMPLETED");
//   }
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/job/mark.hpp"
#include "core/time.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test {

/// Two unprivileged accounts that every Debian has. Slurm 26.05 gives `nobody` no association.
inline constexpr std::string_view kUser = "uucp";
inline constexpr std::string_view kOtherUser = "games";

/// False without root, and the test is then reported as skipped.
[[nodiscard]] bool can_run_clusters();

/// It is built only with Slurm's source.
[[nodiscard]] bool has_site_factor_plugin();
/// The same as can_run_clusters, for a test that needs that plugin.
[[nodiscard]] bool can_run_site_factor();

/// Asks until the answer is yes. Throws, naming `what`, when patience runs out; it is long, so that a busy
/// machine fails no test.
void wait_until(std::string_view what, const std::function<bool()>& has_happened,
                core::Seconds patience = core::Seconds{120});

/// A job as `scontrol show job` prints it, such as {"JobState", "RUNNING"}. It omits some empty fields.
using JobFields = std::map<std::string, std::string, std::less<>>;

class Cluster {
 public:
  /// A site of the default four nodes, with Skelcast active and surveyed, which CTest starts once for all the
  /// tests of tests/cluster. It is reset on the way in, but Skelcast keeps what earlier tests taught it.
  /// Outside CTest it is started here, and stopped when the program ends.
  [[nodiscard]] static Cluster shared();

  /// A cluster of one's own, gone with this object. The options are those of `scripts/cluster up`.
  [[nodiscard]] static Cluster start(const std::string& options);

  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  /// `scripts/cluster ARGUMENTS`, such as "kill skelcastd" or "set mode=off". Throws if it fails.
  std::string control(const std::string& arguments) const;  // NOLINT(*-nodiscard)

  /// One of root, conf, state, spool, prefix and logs.
  [[nodiscard]] std::filesystem::path path(const std::string& name) const;

  /// Where commands run and jobs write. It is new for each object, and open to every user and node.
  [[nodiscard]] const TemporaryDirectory& directory() const { return directory_; }

  /// Runs a bash command line on the login host.
  Finished run(const std::string& command, std::string_view user = kUser) const;  // NOLINT(*-nodiscard)

  /// The same, but gives the stdout without its last newline, and throws if the command fails.
  std::string ask(const std::string& command, std::string_view user = kUser) const;  // NOLINT(*-nodiscard)

  /// `sbatch OPTIONS` of a bash script with this body.
  core::JobId submit(const std::string& options, const std::string& body,  // NOLINT(*-nodiscard)
                     std::string_view user = kUser) const;

  [[nodiscard]] JobFields job(core::JobId id) const;
  [[nodiscard]] core::JobMark mark(core::JobId id) const;
  /// What the job has written to its stdout and stderr so far.
  [[nodiscard]] std::string output(core::JobId id) const;

  /// These give the job as it then is. A job that has already ended has also started.
  JobFields wait_for_start(core::JobId id) const;  // NOLINT(*-nodiscard)
  JobFields wait_for_end(core::JobId id) const;    // NOLINT(*-nodiscard)

  /// Whether job_submit would now mark a job of `user`, which shows that it has a live snapshot.
  [[nodiscard]] bool marks_jobs(std::string_view user = kUser) const;

  /// A field of skelcastd's /proc/PID/status, such as VmHWM.
  [[nodiscard]] int daemon_memory_kib(std::string_view field) const;

 private:
  enum class Lifetime { shared, own };

  Cluster(Lifetime lifetime, const std::string& options);

  Lifetime lifetime_;
  TemporaryDirectory directory_;
  /// The start of a command line that calls scripts/cluster for this cluster.
  std::string script_;
};

[[nodiscard]] inline std::string text(core::JobId id) { return std::to_string(core::raw(id)); }

}  // namespace skelcast::test
