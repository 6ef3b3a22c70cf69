#include "tests/daemon/memory/slurm.hpp"

#include <algorithm>

#include "core/files.hpp"
#include "core/hostlist.hpp"
#include "core/job/eligibility.hpp"
#include "core/job/own_names.hpp"
#include "core/job/secret.hpp"
#include "core/job/submit_key.hpp"
#include "core/job_index.hpp"
#include "slurm/undo.hpp"
#include "slurm_plugin/site_factor/job_change.hpp"

namespace skelcast::test {
namespace {

using namespace std::chrono_literals;

constexpr auto kMinJobAge = 2min;
constexpr auto kSiteJobLength = 5s;
constexpr std::uint32_t kTopPriority = 4'000'000'000;

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

core::Instant after(core::Instant time, core::Seconds length) {
  return time + std::chrono::ceil<std::chrono::seconds>(length);
}

}  // namespace

MemorySlurm::MemorySlurm(const std::filesystem::path& state_dir)
    : conf{.probe_user = kServiceUser,
           .has_site_factor_plugin = true,
           .age_weight = 100'000'000,
           .max_age = core::Seconds{1e8}},
      cluster{.now = core::Instant{1'700'000'000s},
              .partitions = {{.name = "batch", .up = true}, {.name = "other", .up = true}}} {
  settings().mode = core::Mode::active;
  settings().partitions = {"batch"};
  settings().state_dir = state_dir;
}

void MemorySlurm::add_nodes(std::size_t count, double speed, std::uint32_t cpus) {
  for (; count > 0; --count) {
    planted.add(1, {.speed = speed});
    const std::string& name = planted.nodes.rbegin()->first;
    cluster.nodes.push_back({.name = name, .cpus = cpus, .usable = true, .idle = true});
    for (core::SlurmPartition& partition : cluster.partitions) partition.nodes.push_back(name);
  }
}

core::SlurmNode& MemorySlurm::node(const std::string& name) {
  return *std::ranges::find(cluster.nodes, name, &core::SlurmNode::name);
}

core::SlurmJob& MemorySlurm::at(core::JobId id) {
  const auto found = std::ranges::find(cluster.jobs, id, &core::SlurmJob::id);
  if (found == cluster.jobs.end()) throw slurm::SlurmError("Invalid job id specified");
  return *found;
}

core::JobId MemorySlurm::sbatch(const core::JobRequest& request, const std::string& script) {
  core::SlurmJob job{.id = core::JobId{++last_id_},
                     .request = request,
                     .name = script,
                     .work_dir = "/project/" + script.substr(0, script.find(' ')),
                     .excluded_nodes = request.excluded_nodes,
                     .submitted = now(),
                     .begin = now()};
  const core::Snapshot snapshot = slurm::last_snapshot(settings());
  const core::Eligibility may = core::eligibility(request, settings());
  core::JobMark mark{.role = request.opted_out ? core::JobRole::opted_out : core::JobRole::other};
  if (may.watch) {
    const core::Digest key = core::digest_of(script).with(core::raw(request.user)).with(request.processors);
    mark = {.role = core::JobRole::user,
            .submit_key = key,
            .salt = last_id_,
            .limit_is_default = request.limit_is_default};
    if (may.place && settings().mode == core::Mode::active &&
        (std::ranges::binary_search(snapshot.worth_placing, key) ||
         std::ranges::binary_search(snapshot.campaigns,
                                    core::place_key(request.user, core::digest_of(job.work_dir)))))
      job.begin = mark.deferred_until = now() + core::kDeferral;
  }
  if (now() < snapshot.expires)
    job.admin_comment = core::with_mark("", core::toggle_mask(mark, snapshot.secret));
  if (job.admin_comment.empty()) job.begin = now();
  job.set_mark(core::find_mark(job.admin_comment));
  submitted[job.id] = {script, request.excluded_nodes};
  return cluster.jobs.emplace_back(std::move(job)).id;
}

void MemorySlurm::requeue(core::JobId id) {
  core::SlurmJob& job = at(id);
  end(job, core::Ending::completed);
  job.state = core::JobState::pending;
  job.submitted = job.begin = now();
  job.start.reset();
  job.elapsed = {};
  job.nodes.clear();
  ++job.restarts;
}

void MemorySlurm::end(core::SlurmJob& job, core::Ending ending) {
  if (ends_.erase(job.id) == 0) job.nodes.clear();
  for (const std::string& name : core::names_in(job.nodes)) {
    limits_.erase(name);
    node(name).allocated_cpus = 0;
    node(name).idle = true;
  }
  job.state = core::JobState::ended;
  job.ending = ending;
  job.end = now();
}

void MemorySlurm::advance(std::chrono::seconds time) {
  cluster.now += time;
  for (const auto& [id, due] : std::map{ends_}) {
    core::SlurmJob& job = at(id);
    const core::Instant limit = after(job.start.value(), job.request.time_limit);
    const core::Instant stop = site_jobs.contains(id) ? due : std::min(due, limit);
    job.elapsed = std::min(now(), stop) - job.start.value();
    if (now() < stop) continue;
    end(job, stop < due ? core::Ending::timed_out : core::Ending::completed);
    job.end = stop;
  }
  std::erase_if(cluster.jobs, [&](const core::SlurmJob& job) {
    return job.state == core::JobState::ended && job.end + kMinJobAge < now();
  });
  std::erase_if(cluster.reservations, [&](const core::SlurmReservation& each) { return each.end <= now(); });
}

void MemorySlurm::follow_snapshot() {
  const core::Snapshot snapshot = slurm::last_snapshot(settings());
  const bool live = now() < snapshot.expires && settings().mode == core::Mode::active;
  for (core::SlurmJob& job : cluster.jobs) {
    if (job.state != core::JobState::pending) continue;
    const auto change =
        plugin::change_for({job.id, job.site_factor, job.excluded_nodes, job.admin_comment}, snapshot,
                           live ? plugin::Standing::live : plugin::Standing::lapsed);
    if (change) {
      job.site_factor = change->site_factor;
      job.excluded_nodes = change->excluded_nodes.value_or(job.excluded_nodes);
      job.set_mark(core::find_mark(job.admin_comment = change->admin_comment));
    }
    job.priority = site_jobs.contains(job.id)
                       ? kTopPriority
                       : static_cast<std::uint32_t>((now() - job.submitted).count() + 1 + job.site_factor);
  }
  if (!live) std::erase_if(cluster.reservations, [](const auto& each) { return core::is_guard(each.name); });
}

/// Those that it may use, the soonest free first.
std::vector<std::string> MemorySlurm::nodes_for(const core::SlurmJob& job) const {
  const std::vector<std::string> excluded = core::names_in(job.excluded_nodes);
  const std::vector<std::string> required = core::names_in(job.request.required_nodes);
  std::multimap<core::Instant, std::string> by_time;
  for (const core::SlurmNode& each : cluster.nodes) {
    if (!each.usable || has(excluded, each.name) || (!required.empty() && !has(required, each.name)))
      continue;
    const auto busy = limits_.find(each.name);
    by_time.emplace(busy == limits_.end() ? core::Instant{} : busy->second, each.name);
  }
  std::vector<std::string> names;
  for (auto& entry : by_time) names.push_back(std::move(entry.second));
  return names;
}

void MemorySlurm::schedule() {
  std::vector<core::SlurmJob*> queue;
  for (core::SlurmJob& job : cluster.jobs) {
    if (job.state != core::JobState::pending) continue;
    job.start.reset();
    job.nodes.clear();
    if (job.waits_for == core::Wait::nodes && job.begin <= now()) queue.push_back(&job);
  }
  std::ranges::stable_sort(queue, std::greater{}, &core::SlurmJob::priority);
  std::vector<core::SlurmReservation> claims = cluster.reservations;
  bool one_is_blocked = false;
  for (core::SlurmJob* job : queue) {
    if (one_is_blocked && limits_.size() == cluster.nodes.size()) break;
    std::vector<std::string> soonest = nodes_for(*job);
    std::vector<std::string> free = soonest;
    std::erase_if(free, [&](const std::string& name) {
      return limits_.contains(name) || std::ranges::any_of(claims, [&](const core::SlurmReservation& claim) {
               return has(claim.nodes, name) && claim.start < after(now(), job->request.time_limit);
             });
    });
    if (free.size() >= job->request.nodes) {
      free.resize(job->request.nodes);
      start(*job, free);
    } else if (soonest.size() >= job->request.nodes && !std::exchange(one_is_blocked, true)) {
      soonest.resize(job->request.nodes);
      job->start = limits_.contains(soonest.back()) ? limits_.at(soonest.back()) : now();
      job->nodes = core::compress_hostlist(soonest);
      claims.push_back({.nodes = soonest, .start = job->start.value()});
    }
  }
}

core::Seconds MemorySlurm::length_on(core::JobId id, double speed) const {
  const Submitted& job = submitted.at(id);
  const Script& script = scripts.at(job.script);
  return (script.outside + script.launch) * job.deck.length / speed;
}

void MemorySlurm::start(core::SlurmJob& job, const std::vector<std::string>& nodes) {
  job.state = core::JobState::running;
  job.start = now();
  job.nodes = core::compress_hostlist(nodes);
  job.allocated_processors = job.request.nodes * kCpusPerNode;
  double speed = 1;
  for (const std::string& name : nodes) {
    speed = std::min(speed, planted.nodes.at(name).speed);
    limits_[name] = after(now(), job.request.time_limit);
    node(name).allocated_cpus = node(name).cpus;
    node(name).idle = false;
  }
  if (site_jobs.contains(job.id)) {
    ends_[job.id] = has(nodes, hanging_node) ? core::Instant::max() : now() + kSiteJobLength;
    return;
  }
  submitted.at(job.id).deck = decks[{job.request.user, job.name}];
  ends_[job.id] = after(now(), length_on(job.id, speed));
}

bool MemorySlurm::fails(std::string_view call) {
  ++calls_;
  if (before_call) before_call();
  return call == refused_call || std::bernoulli_distribution{failure_rate}(random);
}

void MemorySlurm::call(std::string_view name) {
  if (fails(name)) throw slurm::SlurmError(std::string{name} + " was refused");
}

core::ClusterState MemorySlurm::state() {
  call("state");
  return cluster;
}

std::optional<core::SlurmJob> MemorySlurm::job(core::JobId id) {
  call("job");
  return at(id);
}

std::string MemorySlurm::script(core::JobId id) {
  call("script");
  scripts_read.push_back(id);
  return submitted.at(id).script;
}

core::JobId MemorySlurm::submit(const slurm::SiteJob& job) {
  call("submit");
  const core::JobId id{++last_id_};
  site_jobs[id] = job;
  cluster.jobs.push_back({.id = id,
                          .request = {.user = job.user,
                                      .partitions = job.partitions,
                                      .nodes = static_cast<std::uint32_t>(job.nodes.size()),
                                      .required_nodes = core::compress_hostlist(job.nodes),
                                      .time_limit = job.time_limit},
                          .name = job.name,
                          .submitted = now(),
                          .begin = now()});
  return id;
}

void MemorySlurm::cancel(core::JobId id) {
  call("cancel");
  cancelled.push_back(id);
  end(at(id), core::Ending::cancelled);
}

void MemorySlurm::change(const core::SlurmJob& seen, const slurm::JobChange& change) {
  core::SlurmJob& job = at(seen.id);
  if (on_change) on_change(job, change);
  const bool has_failed = fails("change");
  const auto takes = [&] { return !has_failed || std::bernoulli_distribution{}(random); };
  if (change.excluded_nodes && takes()) job.excluded_nodes = *change.excluded_nodes;
  if (change.site_factor && takes()) job.site_factor = *change.site_factor;
  if (change.begins_now && takes()) job.begin = now();
  if (takes()) job.admin_comment = change.admin_comment;
  job.set_mark(core::find_mark(job.admin_comment));
  if (!has_failed) return;
  ++failed_changes[job.id];
  throw slurm::SlurmError("change was refused");
}

void MemorySlurm::reserve(const core::SlurmReservation& reservation) {
  call("reserve");
  std::erase_if(cluster.reservations, [&](const auto& each) { return each.name == reservation.name; });
  cluster.reservations.push_back(reservation);
}

void MemorySlurm::release(const std::string& name) {
  call("release");
  std::erase_if(cluster.reservations, [&](const auto& each) { return each.name == name; });
}

core::ClusterState MemorySlurm::state_of(std::vector<core::JobId> jobs) {
  core::ClusterState chosen = state();
  std::erase_if(chosen.jobs,
                [&](const core::SlurmJob& job) { return !std::ranges::binary_search(jobs, job.id); });
  chosen.asked_for = std::move(jobs);
  last_listed = chosen.jobs.size();
  return chosen;
}

void MemorySlurm::write_index() {
  core::JobIndex index{now() + 1min};
  for (const core::SlurmJob& job : cluster.jobs) {
    const bool is_ready = job.state == core::JobState::pending && job.waits_for == core::Wait::nodes;
    index.jobs.push_back(
        {job.id, core::raw(job.state) + 4 * static_cast<std::uint32_t>(job.request.time_limit.count()),
         job.priority, job.site_factor, 0, job.state == core::JobState::pending, is_ready,
         static_cast<std::uint32_t>((now() - job.submitted).count())});
  }
  core::replace_file(settings().job_index_file(), core::encode_job_index(index));
  std::filesystem::last_write_time(settings().job_index_file(), std::chrono::file_clock::from_sys(now()));
}

}  // namespace skelcast::test
