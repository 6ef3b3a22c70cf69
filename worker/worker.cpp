#include "worker/worker.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/account.hpp"
#include "worker/reply.hpp"

namespace skelcast::worker {
namespace {

namespace fs = std::filesystem;

/// Anybody may make a directory there. A listing would show whose jobs are running.
constexpr fs::perms kSpoolMode{01733};

wire::RequestT request_for(wire::Task task, const fs::path& path, const std::string& bytes = "") {
  wire::RequestT request;
  request.task = task;
  request.path = path;
  request.bytes = bytes;
  return request;
}

wire::RequestT& add_to(wire::RequestT& batch, wire::RequestT request) {
  return *batch.batch.emplace_back(std::make_unique<wire::RequestT>(std::move(request)));
}

/// A directory that holds anything of other people's is left as it is.
void claim_spool(const fs::path& spool, core::UserId keeper) {
  fs::create_directories(spool);
  if (owner_of_directory(spool) != core::UserId{::geteuid()}) return;
  const auto is_ours = [](const fs::directory_entry& entry) {
    return is_spooled(entry.path().filename().native());
  };
  if (!std::ranges::all_of(fs::directory_iterator{spool}, is_ours)) return;
  if (::chown(spool.c_str(), core::raw(keeper), static_cast<gid_t>(-1)) == 0)
    fs::permissions(spool, kSpoolMode);
}

void check_spool(const fs::path& spool, core::UserId keeper) {
  if (owner_of_directory(spool / ".") == keeper &&
      (fs::status(spool).permissions() & ~fs::perms::set_gid) == kSpoolMode)
    return;
  throw std::runtime_error("the spool " + spool.string() + " must have mode 1733, and belong to " +
                           core::user_name(keeper));
}

class InstalledWorker final : public Worker {
 public:
  std::vector<Recognised> recognise(core::UserId owner, const std::vector<ScriptQuery>& queries) override {
    const std::string home = core::find_account(owner).value_or(core::Account{}).home;
    wire::RequestT batch = request_for(wire::Task::batch, {});
    for (const auto& [script, context] : queries) {
      wire::RequestT& request = add_to(batch, request_for(wire::Task::recognise, context.work_dir, script));
      wire::JobT& job = *(request.job = std::make_unique<wire::JobT>());
      job.name = context.job_name;
      job.user = context.request.user_name;
      job.home = home;
      job.context = to_wire(context.arguments_and_variables);
      job.parallel = context.parallel();
      job.container = context.request.container;
      job.array_task = context.request.array_task;
    }
    return Reply{owner, std::move(batch)}.recognised(queries.size());
  }

  std::vector<InputCheck> check_inputs(core::UserId owner, const std::vector<InputQuery>& queries) override {
    wire::RequestT batch = request_for(wire::Task::batch, {});
    for (const auto& [inputs, runs, known] : queries) {
      wire::RequestT& request = add_to(batch, request_for(wire::Task::fingerprint, {}));
      request.inputs = to_wire(inputs);
      for (const auto& run : runs)
        request.runs.emplace_back(core::unix_time(run.start), core::unix_time(run.end), run.same_submission,
                                  run.is_under_way);
      for (const auto& [name, since] : known.read)
        request.files_read.emplace_back(name, core::unix_time(since));
      request.files_written.assign(known.written.begin(), known.written.end());
    }
    return Reply{owner, std::move(batch)}.input_checks(queries.size());
  }

  Built build(const TracedRun& run) override {
    const Reply reply{run.owner, request_about(run, wire::Task::build)};
    return {reply.skeletons(), reply.remarks(), reply.input_was_edited(),
            reply.was_seen(),  reply.files(),   reply.programs()};
  }

  std::optional<Bearing> locate(const TracedRun& run, const std::vector<std::string>& skeletons,
                                estimator::Slowdown expected) override {
    wire::RequestT request = request_about(run, wire::Task::locate);
    request.skeletons = skeletons;
    request.wall_factor = expected.wall_time;
    request.cpu_factor = expected.cpu_time;
    return Reply{run.owner, std::move(request)}.bearing();
  }

  core::SkeletonSummary inspect(core::UserId owner, const std::string& skeleton) override {
    return Reply{owner, request_for(wire::Task::inspect, {}, skeleton)}.skeletons().at(0).summary;
  }

  Replayed judge(core::UserId owner, const std::string& skeleton, const std::string& result) override {
    wire::RequestT request = request_for(wire::Task::judge, {}, skeleton);
    request.result = result;
    const Reply reply{owner, std::move(request)};
    Replayed replayed{.runtime = reply.runtimes(1).front(), .may_not_run = reply.may_not_run()};
    if (auto skeletons = reply.skeletons(); !skeletons.empty())
      replayed.with_reference = std::move(skeletons.front());
    return replayed;
  }

  std::vector<core::OrAbstention<core::RuntimeDistribution>> model(
      core::UserId owner, const std::string& skeleton, const core::NodeRates& traced_on,
      const std::vector<ModelTarget>& targets) override {
    wire::RequestT request = request_for(wire::Task::model, {}, skeleton);
    request.rates = to_wire(traced_on);
    for (const ModelTarget& target : targets) {
      wire::TargetT& sent = *request.targets.emplace_back(std::make_unique<wire::TargetT>());
      sent.rates = to_wire(target.rates);
      sent.ranks = target.ranks;
      sent.nodes = target.nodes;
      sent.speeds = target.speeds;
    }
    return Reply{owner, std::move(request)}.runtimes(targets.size());
  }

  void stage(core::UserId user, const fs::path& directory, const std::string& skeleton) override {
    const Reply reply{user, request_for(wire::Task::stage, directory, skeleton)};
  }

  std::string fetch_result(core::UserId user, const fs::path& directory) override {
    return Reply{user, request_for(wire::Task::fetch, directory)}.bytes();
  }

  void remove(core::UserId user, const fs::path& directory) override {
    const Reply reply{user, request_for(wire::Task::remove, directory)};
  }

  void keep_spool(core::UserId keeper, const fs::path& spool, const std::set<core::JobId>& live) override {
    claim_spool(spool, keeper);
    check_spool(spool, keeper);
    for (const std::string& name : Reply{keeper, request_for(wire::Task::list_old, spool)}.names()) {
      const core::JobId job{
          static_cast<std::uint32_t>(std::strtoul(name.c_str() + name.find('.') + 1, nullptr, 10))};
      const auto owner = owner_of_directory(spool / name);
      if (!owner || name.find('/') != std::string::npos || !is_spooled(name) || live.contains(job)) continue;
      try {
        remove(*owner, spool / name);
      } catch (const std::runtime_error&) {
        // Its owner may have locked it, which must not keep the rest from going.
      }
    }
  }

 private:
  static wire::RequestT request_about(const TracedRun& run, wire::Task task) {
    wire::RequestT request = request_for(task, run.directory);
    request.least_work = run.least_work.count();
    request.since = core::unix_time(run.requeued);
    return request;
  }
};

}  // namespace

std::unique_ptr<Worker> installed_worker() { return std::make_unique<InstalledWorker>(); }

}  // namespace skelcast::worker
