// skelcast-worker: does one task for skelcastd with the rights of the data's owner. It reads a request on
// stdin and writes the reply on stdout. On failure it exits with 1, and the cause is on stderr.

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.hpp"
#include "estimator/contract.hpp"
#include "estimator/replay/prediction.hpp"
#include "estimator/task_graph/task_graph.hpp"
#include "skeleton/build.hpp"
#include "skeleton/format.hpp"
#include "skeleton/replay/reference.hpp"
#include "skeleton/summarise.hpp"
#include "trace/reader.hpp"
#include "worker/messages.hpp"
#include "worker/worker.hpp"

namespace skelcast::worker {
namespace {

namespace fs = std::filesystem;
namespace replay = skeleton::replay;

skeleton::Skeleton decode_skeleton(const std::string& bytes) {
  return skeleton::decode({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

wire::SkeletonT& add_summary(wire::ReplyT& reply, const skeleton::Skeleton& skeleton) {
  const core::SkeletonSummary summary = skeleton::summarise(skeleton);
  wire::SkeletonT& sent = *reply.skeletons.emplace_back(std::make_unique<wire::SkeletonT>());
  sent.identity = std::make_unique<wire::Hash>(summary.identity.high, summary.identity.low);
  sent.program = summary.program;
  sent.ranks = summary.ranks;
  sent.nodes = summary.nodes;
  sent.threads = summary.threads;
  sent.traced = summary.traced.count();
  sent.compute = summary.parts.compute.count();
  sent.communication = summary.parts.communication.count();
  sent.io = summary.parts.io.count();
  sent.sampled = summary.sampled.count();
  sent.has_reference = summary.has_reference;
  sent.partial = summary.partial;
  sent.warnings = summary.warnings;
  return sent;
}

void add_skeleton(wire::ReplyT& reply, const skeleton::Skeleton& skeleton) {
  const auto bytes = skeleton::encode(skeleton);
  add_summary(reply, skeleton).bytes.assign(bytes.begin(), bytes.end());
}

void build_launches(const wire::RequestT& request, wire::ReplyT& reply) {
  const std::vector<fs::path> launches = trace::list_launches(request.path);
  if (launches.size() > kMaxLaunches) {
    throw std::runtime_error(
        fmt::format("the job launched MPI {} times, over the limit of {}", launches.size(), kMaxLaunches));
  }
  for (const fs::path& launch : launches) {
    try {
      add_skeleton(reply, skeleton::build_skeleton(launch));
    } catch (const std::runtime_error& error) {
      reply.remarks.emplace_back(error.what());
    }
  }
}

void stage_probe(const wire::RequestT& request) {
  if (::mkdir(request.path.c_str(), 0700) != 0) core::throw_errno("cannot make " + request.path);
  core::replace_file(fs::path{request.path} / kStagedSkeleton, request.skeleton);
}

void collect_probe(const wire::RequestT& request, wire::ReplyT& reply) {
  skeleton::Skeleton skeleton = decode_skeleton(request.skeleton);
  const fs::path directory = request.path;
  if (!fs::exists(fs::symlink_status(directory / kReplayResult))) {
    const std::string output = core::read_owned_file(directory / kProbeOutput, ::getuid(), 1 << 20);
    throw std::runtime_error("the replay failed: " + output.substr(0, output.find('\n')));
  }
  const replay::Result result =
      replay::decode(core::read_owned_file(directory / kReplayResult, ::getuid(), replay::kMaxResultBytes));
  if (skeleton.reference_replay.empty()) {
    replay::attach_reference(skeleton, result);
    add_skeleton(reply, skeleton);
  }
  reply.runtimes.push_back(to_wire(estimator::replay::predict_launch(skeleton, result)));
}

void evaluate_task_graph(const wire::RequestT& request, wire::ReplyT& reply) {
  const skeleton::Skeleton skeleton = decode_skeleton(request.skeleton);
  for (const auto& target : request.targets) {
    reply.runtimes.push_back(to_wire(estimator::predict_from_task_graph(
        skeleton, from_wire(*request.rates), {from_wire(*target->rates), target->ranks, target->nodes})));
  }
}

void check_latest_launch(const wire::RequestT& request, wire::ReplyT& reply) {
  const std::vector<fs::path> launches = trace::list_launches(request.path);
  if (launches.size() > request.promises.size()) {
    reply.remarks.emplace_back("changed input: it has launched MPI more often than the traced run did");
    return;
  }
  const auto progress = launches.empty() ? std::nullopt : trace::read_progress(launches.back());
  if (!progress) return;
  const wire::PromiseT& promise = *request.promises[launches.size() - 1];
  const core::RuntimeDistribution runtime{core::Seconds{promise.runtime->median},
                                          promise.runtime->sigma_below, promise.runtime->sigma_above};
  const estimator::ContractVerdict verdict = estimator::check_contract(
      estimator::draw_contract(decode_skeleton(promise.skeleton), runtime, request.rates->cpu_share),
      *progress);
  if (verdict.is_broken()) reply.remarks.push_back(verdict.reason);
}

void take_fingerprint(const wire::InputsT& sent, wire::ReplyT& reply) {
  const recognition::InputPaths inputs{static_cast<recognition::InputKind>(sent.kind), sent.files,
                                       sent.executables, sent.candidates, sent.directories};
  std::vector<recognition::RunSpan> runs;
  for (const wire::Span& run : sent.runs) {
    using std::chrono::seconds;
    runs.push_back({core::Instant{seconds{run.start()}}, core::Instant{seconds{run.end()}}});
  }
  const core::Digest digest = recognition::fingerprint_inputs(inputs, runs);
  reply.fingerprint = std::make_unique<wire::Hash>(digest.high, digest.low);
}

void perform(const wire::RequestT& request, wire::ReplyT& reply) {
  switch (request.task) {
    case wire::Task::build:
      return build_launches(request, reply);
    case wire::Task::inspect:
      add_summary(reply, decode_skeleton(request.skeleton));
      return;
    case wire::Task::stage:
      return stage_probe(request);
    case wire::Task::collect:
      return collect_probe(request, reply);
    case wire::Task::model:
      return evaluate_task_graph(request, reply);
    case wire::Task::contract:
      return check_latest_launch(request, reply);
    case wire::Task::fingerprint:
      return take_fingerprint(*request.inputs, reply);
    case wire::Task::remove:
      fs::remove_all(request.path);
      return;
  }
}

void serve_one_request() {
  const auto message = core::unpack<wire::MessageT>(
      core::read_all(STDIN_FILENO, kMessageFormat.max_bytes, "the request"), kMessageFormat);
  if (!message.request) core::refuse_damaged(kMessageFormat, "it holds no request");
  wire::MessageT answer;
  answer.reply = std::make_unique<wire::ReplyT>();
  perform(*message.request, *answer.reply);
  core::write_all(STDOUT_FILENO, core::pack(std::move(answer), kMessageFormat, 1), "the reply");
}

}  // namespace
}  // namespace skelcast::worker

int main(int argc, char** /*argv*/) {
  if (argc > 1 || ::isatty(STDIN_FILENO) != 0) {
    std::fputs("skelcast-worker is run by skelcastd, and takes no arguments\n", stderr);
    return 2;
  }
  try {
    skelcast::worker::serve_one_request();
    return 0;
  } catch (const std::bad_alloc&) {
    std::fputs("it needs more memory than a worker may use\n", stderr);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 1;
}
