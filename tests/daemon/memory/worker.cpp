#include "tests/daemon/memory/worker.hpp"

#include <algorithm>

#include "core/hostlist.hpp"
#include "core/job/own_names.hpp"
#include "core/survey_report.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test {
namespace {

constexpr double kProbeSpread = 0.05;

core::Digest digest_of_deck(const Deck& deck) { return core::digest_of(std::to_string(deck.length)); }

worker::Recognised recognised_in(const worker::ScriptQuery& query, core::ScriptLimit limit) {
  const std::string& script = query.script;
  const std::string program = script.substr(0, script.find(' '));
  std::vector<core::Parameter> parameters;
  if (program != script) parameters.push_back({"size", std::stod(script.substr(program.size()))});
  return {{.work = core::digest_of(script),
           .application = core::digest_of(program),
           .series = core::digest_of(program),
           .programs = {program},
           .inputs = {.files = {program}},
           .parameters = parameters,
           .request = {.container = query.context.request.container, .script = limit}},
          {core::digest_of_command(script, 0)}};
}

worker::InputCheck check_of(const Deck& deck) {
  if (!deck.readable) return {.fingerprint = {.complete = false}};
  return {.fingerprint = {.digest = digest_of_deck(deck), .complete = true, .deadlines = deck.deadlines},
          .as_traced = {digest_of_deck(deck).low}};
}

}  // namespace

std::vector<worker::Recognised> MemoryWorker::recognise(core::UserId /*owner*/,
                                                        const std::vector<worker::ScriptQuery>& queries) {
  std::vector<worker::Recognised> all;
  all.reserve(queries.size());
  for (const worker::ScriptQuery& query : queries)
    all.push_back(recognised_in(query, slurm_.scripts.at(query.script).limit));
  return all;
}

std::vector<worker::InputCheck> MemoryWorker::check_inputs(core::UserId owner,
                                                           const std::vector<worker::InputQuery>& queries) {
  std::vector<worker::InputCheck> all;
  all.reserve(queries.size());
  for (const worker::InputQuery& query : queries) {
    all.push_back(check_of(slurm_.decks[{owner, query.inputs.files.front()}]));
    for (const recognition::RunSpan& run : query.runs)
      last_end_of_a_span = std::max(last_end_of_a_span, run.end);
  }
  return all;
}

worker::EncodedSkeleton MemoryWorker::record(const core::JobRequest& request, const std::string& script,
                                             double speed) {
  const Deck deck = slurm_.decks[{request.user, script}];
  const core::Seconds launch = slurm_.scripts.at(script).launch * deck.length;
  const std::string& wrapped = slurm_.scripts.at(script).wraps;
  const core::SkeletonSummary summary{.identity = digest_of_deck(deck).with(script),
                                      .program = wrapped.empty() ? script : wrapped,
                                      .ranks = request.processors,
                                      .nodes = request.nodes,
                                      .traced = launch / speed,
                                      .launch = launch / speed,
                                      .command = core::digest_of_command(script, 0),
                                      .inputs = {digest_of_deck(deck).low},
                                      .may_need_avx = slow_nodes_lack_avx,
                                      .markers = core::bit_of_call("MPI_Allreduce")};
  skeletons_.push_back({request.user, summary, launch});
  return {summary, std::to_string(skeletons_.size() - 1)};
}

worker::Built MemoryWorker::build(const worker::TracedRun& run) {
  const core::SlurmJob& job = slurm_.at(core::JobId{
      static_cast<std::uint32_t>(std::stoul(run.directory.stem().extension().string().substr(1)))});
  if (slurm_.scripts.at(job.name).launch == core::Seconds{0} || job.ending != core::Ending::completed)
    return {};
  Deck& deck = slurm_.decks[{run.owner, job.name}];
  const Deck edited = std::exchange(deck, slurm_.submitted.at(job.id).deck);
  worker::Built built{{record(job.request, job.name, speed_of(core::names_in(job.nodes)))}};
  built.was_seen = true;
  built.programs = {built.skeletons.front().summary.program};
  deck = edited;
  if (monitors) built.skeletons.front().bytes.clear();
  return built;
}

std::optional<worker::Bearing> MemoryWorker::locate(const worker::TracedRun& run,
                                                    const std::vector<std::string>& skeletons,
                                                    estimator::Slowdown /*expected*/) {
  for (const std::string& skeleton : skeletons) open(run.owner, skeleton);
  return progress ? std::optional{worker::Bearing{.seen = slurm_.now(), .progress = *progress}}
                  : std::nullopt;
}

const MemoryWorker::Skeleton& MemoryWorker::open(core::UserId user, const std::string& skeleton) {
  const Skeleton& found = skeletons_.at(std::stoul(skeleton));
  if (found.owner != user) ++opened_by_others;
  return found;
}

core::SkeletonSummary MemoryWorker::inspect(core::UserId owner, const std::string& skeleton) {
  return open(owner, skeleton).summary;
}

worker::Replayed MemoryWorker::judge(core::UserId owner, const std::string& skeleton,
                                     const std::string& result) {
  const Skeleton& replayed = open(owner, skeleton);
  return {core::RuntimeDistribution{replayed.launch / std::stod(result), kProbeSpread, kProbeSpread},
          worker::EncodedSkeleton{replayed.summary, skeleton}, slow_nodes_lack_avx && std::stod(result) < 1};
}

std::vector<core::OrAbstention<core::RuntimeDistribution>> MemoryWorker::model(
    core::UserId owner, const std::string& skeleton, const core::NodeRates& traced_on,
    const std::vector<worker::ModelTarget>& targets) {
  const core::SkeletonSummary& traced = open(owner, skeleton).summary;
  std::vector<core::OrAbstention<core::RuntimeDistribution>> answers;
  for (const worker::ModelTarget& target : targets) {
    const double slowdown = core::compare_kernels(traced_on.kernels, target.rates.kernels).slowdown;
    if (target.ranks != traced.ranks) answers.emplace_back(core::Abstention{"another size"});
    if (target.ranks == traced.ranks)
      answers.emplace_back(
          core::RuntimeDistribution{traced.launch * slowdown, 2 * kProbeSpread, 2 * kProbeSpread});
  }
  return answers;
}

void MemoryWorker::stage(core::UserId /*user*/, const std::filesystem::path& directory,
                         const std::string& /*skeleton*/) {
  staged.insert(directory);
}

void MemoryWorker::remove(core::UserId /*user*/, const std::filesystem::path& directory) {
  staged.erase(directory);
}

double MemoryWorker::speed_of(const std::vector<std::string>& nodes) const {
  double speed = 1;
  for (const std::string& node : nodes) speed = std::min(speed, slurm_.planted.nodes.at(node).speed);
  return speed;
}

std::string MemoryWorker::fetch_result(core::UserId /*user*/, const std::filesystem::path& directory) {
  const slurm::SiteJob& job = std::ranges::find_if(slurm_.site_jobs, [&](const auto& entry) {
                                return entry.second.directory == directory.native();
                              })->second;
  if (std::ranges::count(job.nodes, failing_node) > 0) throw std::runtime_error("it crashed");
  if (job.name == core::kProbeJobName) return std::to_string(speed_of(job.nodes));

  static const std::string topology = output_of("lstopo-no-graphics --of xml -i 'pack:1 core:4 pu:1'");
  core::SurveyReport report;
  if (job.command.at(1) == "node") report = {topology, slurm_.planted.measure(job.nodes.front()), {}};
  for (std::size_t word = 3; word < job.command.size(); word += 2) {
    const clustering::NodePair pair{job.command[word], job.command[word + 1]};
    report.links.push_back({pair.first, pair.second, slurm_.planted.measure(pair)});
  }
  return core::encode_survey_report(report);
}

}  // namespace skelcast::test
