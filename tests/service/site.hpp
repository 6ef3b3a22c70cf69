// A site in miniature for the service's tests: a real munged and cache, the real Server, and a slurm.conf
// that leads the real CLI to it. Only the scheduling daemon behind Control is scripted.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>

#include "daemon/service/server.hpp"
#include "rpc/call.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test {

/// A munged with a key of its own.
class Munged {
 public:
  Munged();
  Munged(const Munged&) = delete;
  Munged& operator=(const Munged&) = delete;
  ~Munged();

  [[nodiscard]] std::string socket() const { return directory_ / "socket"; }

 private:
  TemporaryDirectory directory_;
  pid_t process_ = 0;
};

/// Moves this process into a private network, so that no test can reach, or be reached from, anything else.
/// False where that cannot be done, and the test is then reported as skipped.
[[nodiscard]] bool can_run_services();

/// The same for tests that act as several users, which need root.
[[nodiscard]] bool can_be_other_users();

/// Runs `work` on a thread that munged takes for `user`. Threads that it starts are that user's too.
void as_user(core::UserId user, const std::function<void()>& work);

class ScriptedControl : public daemon::Control {
 public:
  [[nodiscard]] daemon::Health health() const override;
  [[nodiscard]] daemon::NodeReport nodes() const override;
  void survey_again(const std::vector<std::string>& /*nodes*/) override { ++surveys; }
  void pin(const std::vector<std::string>& /*nodes*/, const std::string& /*class_name*/) override { ++pins; }
  [[nodiscard]] daemon::TrialReport trial() const override { return {}; }
  [[nodiscard]] std::vector<daemon::QueuedJob> queue(std::optional<core::UserId> user) override;
  /// Abstains, and keeps the proposal.
  [[nodiscard]] daemon::JobEstimate estimate(const daemon::Proposal& proposal) override;
  [[nodiscard]] daemon::Proposal last_proposal() const;
  void start_trial(std::string /*skeleton*/, std::uint32_t /*ranks*/) override { ++trials; }
  void history_changed(core::UserId /*user*/) override { ++relearned; }
  void forget(core::UserId user) override { forgotten = user; }
  void lift_penalty(core::UserId user) override { pardoned = user; }
  void skeletons_changed() override { ++changes; }
  /// Takes any text that starts with "skeleton " for one, of the program named by the rest.
  [[nodiscard]] core::SkeletonSummary inspect(core::UserId owner, std::string_view skeleton) override;

  void configure(const std::string& priority_parameters);
  /// Gives the daemon, and its survey, this trouble.
  void trouble(const std::string& cause);

  std::atomic<int> surveys = 0;
  std::atomic<int> pins = 0;
  std::atomic<int> changes = 0;
  std::atomic<int> trials = 0;
  std::atomic<int> relearned = 0;
  std::atomic<bool> jobs_are_private = false;
  /// How long ago the last pass ended.
  std::atomic<std::chrono::seconds> silence{};
  std::atomic<core::UserId> forgotten{};
  std::atomic<core::UserId> pardoned{};

 private:
  mutable std::mutex mutex_;
  core::ParsedSettings configuration_;
  std::string trouble_;
  daemon::Proposal proposal_;
  mutable std::uint64_t passes_ = 0;
};

struct Site {
  /// The present user is SlurmUser, unless another is named.
  explicit Site(std::optional<core::UserId> slurm_user = std::nullopt);

  /// One request, sent as `user`.
  nlohmann::json ask(core::UserId user, const std::string& operation,  // NOLINT(*-nodiscard)
                     const nlohmann::json& arguments = nlohmann::json::object(),
                     const std::string& attachment = "") const;

  /// `skelcast ARGUMENTS`, in the site's directory.
  [[nodiscard]] Finished skelcast(const std::string& arguments) const;
  /// The same with --json. Throws if the command fails.
  nlohmann::json document(const std::string& arguments) const;  // NOLINT(*-nodiscard)

  Munged munged;
  TemporaryDirectory directory;
  skeleton_cache::Cache cache;
  ScriptedControl control;
  rpc::Endpoint endpoint;
  std::optional<daemon::service::Server> server;
};

}  // namespace skelcast::test
