// A day at a busy site, with crashes, failing calls and people who change jobs by hand. The promises must
// hold throughout.

#include <catch2/catch.hpp>

#include "core/hostlist.hpp"
#include "slurm/undo.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::day {

using namespace std::chrono_literals;

constexpr int kJobs = 5000;
constexpr std::uint32_t kUsers = 12;

enum class Kind : std::uint8_t {
  plain,
  array,
  container,
  gpu,
  time_min,
  prefer,
  srun,
  resumes,
  opted_out,
  out_of_scope,
};

class Day {
 public:
  explicit Day(std::uint64_t seed) : random_(seed) {
    slurm_.random.seed(seed);
    slurm_.settings().interval = 20s;
    slurm_.scripts = {{"short", {10s, 20s}},
                      {"long", {20s, 100s}},
                      {"serial", {40s}},
                      {"restart", {10s, 30s, core::ScriptLimit::resumes}}};
    // Everybody runs the same scripts in the same directories, but not for as long.
    for (std::uint32_t user = 0; user < kUsers; ++user) {
      for (const auto& [name, script] : slurm_.scripts)
        slurm_.decks[{user_at(user), name}].length = 1 + 2 * (user % 2);
    }
    REQUIRE(site.survey() == "n[1-6] n[7-14]");
    slurm_.failure_rate = 0.02;
    slurm_.on_change = [this](const core::SlurmJob& job, const slurm::JobChange& change) {
      check(job, change);
    };
  }

  void step() {
    for (int arrivals = std::poisson_distribution{1.2}(random_); arrivals > 0 && kinds.size() < kJobs;
         --arrivals)
      submit();
    if (happens(0.1)) meddle();
    if (happens(0.004)) crash();
    if (!site.daemon && happens(0.3)) site.restart();
    site.step();
    for (const core::SlurmJob& job : slurm_.cluster.jobs) {
      if (job.state == core::JobState::ended && kinds.contains(job.id) && ended.insert(job.id).second)
        check_end(job);
    }
  }

  MemorySite site{6, 8};
  std::map<core::JobId, Kind> kinds;
  std::set<core::JobId> ended;
  int narrowings = 0;
  int promotions = 0;
  int restored = 0;
  int probe_predictions = 0;

 private:
  static core::UserId user_at(std::uint32_t index) { return core::UserId{2000 + index}; }
  bool happens(double chance) { return std::bernoulli_distribution{chance}(random_); }
  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(random_() % count); }

  void submit() {
    const auto kind = static_cast<Kind>(happens(0.6) ? 0 : below(core::raw(Kind::out_of_scope) + 1));
    const std::string script =
        kind == Kind::resumes ? "restart" : std::array{"short", "long", "serial"}.at(below(3));
    // Users join all through the morning.
    const core::UserId user = user_at(below(std::min<std::size_t>(kUsers, 2 + kinds.size() / 100)));
    core::JobRequest request = request_of(user, happens(0.03) ? 5 : 1, happens(0.8) ? 30min : 10min);
    request.array = kind == Kind::array;
    request.container = kind == Kind::container;
    if (kind == Kind::gpu) request.gres["gpu"] = 1;
    request.has_time_min = kind == Kind::time_min;
    request.prefers_features = kind == Kind::prefer;
    request.batch = kind != Kind::srun;
    request.opted_out = kind == Kind::opted_out;
    if (kind == Kind::out_of_scope) request.partitions = "other";
    if (happens(0.1)) request.excluded_nodes = "n7";
    kinds[slurm_.sbatch(request, script)] = kind;
  }

  void meddle() {
    if (slurm_.cluster.jobs.empty()) return;
    core::SlurmJob& job = slurm_.cluster.jobs[below(slurm_.cluster.jobs.size())];
    if (!kinds.contains(job.id) || job.state == core::JobState::ended) return;
    if (job.state == core::JobState::running) return slurm_.requeue(job.id);
    Submitted& by_hand = slurm_.submitted.at(job.id);
    const std::uint32_t choice = below(3);
    if (choice == 0) job.admin_comment = "ticket 1234";
    if (choice == 1) job.excluded_nodes = by_hand.excluded_nodes = "n[2,8]";
    if (choice == 2) job.site_factor = by_hand.site_factor = 77;
    job.set_mark(core::find_mark(job.admin_comment));
  }

  void crash() {
    site.daemon.reset();
    moves_.clear();
    if (happens(0.5)) return;
    // An administrator runs it until it reports no failure.
    for (bool is_done = false; !is_done;) {
      try {
        const slurm::Undone undone = slurm::undo(slurm_, slurm_.conf);
        restored += static_cast<int>(undone.restored.size());
        is_done = undone.failures.empty();
      } catch (const slurm::SlurmError&) {
        is_done = false;
      }
    }
    REQUIRE(slurm_.cluster.reservations.empty());
    for (const core::SlurmJob& job : slurm_.cluster.jobs) {
      if (job.state == core::JobState::ended) continue;
      INFO("job " << core::raw(job.id) << ": " << job.admin_comment);
      REQUIRE(kinds.contains(job.id));
      REQUIRE(job.site_factor == slurm_.submitted.at(job.id).site_factor);
      if (job.state == core::JobState::pending)
        REQUIRE(job.excluded_nodes == slurm_.submitted.at(job.id).excluded_nodes);
    }
  }

  void check(const core::SlurmJob& job, const slurm::JobChange& change) {
    INFO("job " << core::raw(job.id) << ": " << job.admin_comment << " to " << change.admin_comment);
    const Submitted& by_hand = slurm_.submitted.at(job.id);
    const bool promotes = core::find_mark(change.admin_comment).promotion && !job.mark.promotion;
    const bool narrows = change.excluded_nodes && *change.excluded_nodes != by_hand.excluded_nodes;
    const Kind kind = kinds.at(job.id);
    if (promotes) CHECK(kind == Kind::plain);
    if (narrows || change.begins_now) CHECK((kind == Kind::plain || kind == Kind::container));
    if (by_hand.site_factor != 0)
      CHECK(change.site_factor.value_or(by_hand.site_factor) == by_hand.site_factor);
    if (change.excluded_nodes) {
      CHECK_THAT(core::names_in(*change.excluded_nodes),
                 Catch::Contains(core::names_in(by_hand.excluded_nodes)));
    }
    // A promotion may follow the placements, and an update that failed may be repeated.
    if (narrows) CHECK(++moves_[job.id] <= scheduling::kMaxMoves + 1 + slurm_.failed_changes[job.id]);
    narrowings += narrows ? 1 : 0;
    promotions += promotes ? 1 : 0;
  }

  void check_end(const core::SlurmJob& job) {
    INFO("job " << core::raw(job.id) << " on " << job.nodes << ": " << job.admin_comment);
    if (job.narrowed() && slurm_.length_on(job.id, 1) <= job.request.time_limit)
      CHECK(job.ending == core::Ending::completed);
    const std::optional<core::JobRecord> record = site.cache.find_job(job.id);
    const Kind kind = kinds.at(job.id);
    if (kind == Kind::opted_out || kind == Kind::out_of_scope) {
      CHECK_FALSE(record);
      CHECK(std::ranges::count(slurm_.scripts_read, job.id) == 0);
    }
    if (!record) return;
    const bool is_first = have_ended_.insert(job.request.user).second;
    if (is_first || kind == Kind::resumes) CHECK(record->predictions.empty());
    for (const core::Prediction& evidence : record->evidence) {
      if (evidence.source != core::Source::probe) continue;
      const double speed = evidence.node_class == core::NodeClassId{2} ? 1 : 0.5;
      CHECK(evidence.runtime.median / slurm_.length_on(job.id, speed) == Approx(1).margin(0.35));
      ++probe_predictions;
    }
  }

  MemorySlurm& slurm_ = site.slurm;
  std::mt19937_64 random_;
  std::map<core::JobId, std::uint32_t> moves_;
  std::set<core::UserId> have_ended_;
};

TEST_CASE("the promises hold through a day of mixed jobs, crashes and failing calls") {
  Day day{1 + Catch::rngSeed()};
  const core::Instant began = day.site.slurm.now();
  while (day.ended.size() < kJobs) {
    day.step();
    REQUIRE(day.site.slurm.now() < began + 48h);
  }

  CHECK(day.site.worker.opened_by_others == 0);
  for (const auto& [id, job] : day.site.slurm.site_jobs) CHECK(job.user == kServiceUser);
  for (const core::JobId id : day.site.slurm.cancelled) CHECK_FALSE(day.kinds.contains(id));
  // The promises were not kept by doing nothing.
  CHECK(day.narrowings > 200);
  CHECK(day.promotions > 20);
  CHECK(day.restored > 10);
  CHECK(day.probe_predictions > 1000);
}

}  // namespace skelcast::test::day
