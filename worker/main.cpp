// skelcast-worker: does one task for skelcastd with the rights of the data's owner. It reads a request on
// stdin and writes the reply on stdout. On failure it exits with 1, and the cause is on stderr.

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "core/files.hpp"
#include "estimator/model.hpp"
#include "estimator/progress.hpp"
#include "estimator/replay/prediction.hpp"
#include "recognition/command_roles.hpp"
#include "skeleton/build.hpp"
#include "skeleton/format.hpp"
#include "skeleton/replay/reference.hpp"
#include "skeleton/summarise.hpp"
#include "skeleton/watched/watched_run.hpp"
#include "trace/fingerprint.hpp"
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

wire::SkeletonT& add_summary(wire::ReplyT& reply, const core::SkeletonSummary& summary) {
  wire::SkeletonT& sent = *reply.skeletons.emplace_back(std::make_unique<wire::SkeletonT>());
  sent.identity = to_wire(summary.identity);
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
  sent.launch = summary.launch.count();
  sent.command = to_wire(summary.command);
  sent.inputs = summary.inputs;
  sent.may_need_avx = summary.may_need_avx;
  sent.uses_mpi = summary.uses_mpi;
  sent.uses_mpich = summary.uses_mpich;
  sent.markers = summary.markers;
  return sent;
}

void add_skeleton(wire::ReplyT& reply, const skeleton::Skeleton& skeleton) {
  const auto bytes = skeleton::encode(skeleton);
  add_summary(reply, skeleton::summarise(skeleton)).bytes.assign(bytes.begin(), bytes.end());
}

bool is_own(const fs::path& directory) { return owner_of_directory(directory) == core::UserId{::geteuid()}; }

std::vector<fs::path> launches_of_run(const wire::RequestT& request) {
  if (!is_own(request.path)) return {};
  std::vector<fs::path> launches = trace::list_launches(request.path);
  std::erase_if(launches, [&](const fs::path& launch) {
    const auto progress = request.since != 0 ? trace::read_progress(launch) : std::nullopt;
    return progress && progress->header.init_start < core::instant_at(request.since);
  });
  return launches;
}

std::vector<trace::Watch> watches_of_run(const wire::RequestT& request) try {
  std::vector<trace::Watch> watches = trace::read_watches(request.path);
  std::erase_if(watches,
                [&](const trace::Watch& watch) { return watch.start < core::instant_at(request.since); });
  return watches;
} catch (const std::runtime_error&) {
  // The launches still give skeletons, with general kernels for their computing.
  return {};
}

core::SkeletonSummary summary_of_monitored(const trace::Header& header) {
  return {.program = header.identity.program,
          .ranks = static_cast<std::uint32_t>(header.ranks),
          .nodes = 1,
          .traced = header.end - header.init_end,
          .partial = header.flags.partial,
          .launch = header.end - header.process_start};
}

void build_launches(const wire::RequestT& request, wire::ReplyT& reply) {
  if (!is_own(request.path)) return;
  // A node that has died never delivers, and the builder then names the ranks that are missing.
  constexpr int kLongestDeliverySeconds = 30;
  for (int waited = 0; waited < kLongestDeliverySeconds && !trace::has_arrived(request.path); ++waited)
    std::this_thread::sleep_for(std::chrono::seconds{1});
  const std::vector<fs::path> launches = launches_of_run(request);
  if (launches.size() > kMaxLaunches) {
    throw std::runtime_error(
        fmt::format("the job launched MPI {} times, over the limit of {}", launches.size(), kMaxLaunches));
  }
  const std::vector<trace::Watch> watches = watches_of_run(request);
  reply.input_was_edited = std::ranges::any_of(watches, &trace::Watch::input_was_edited);
  reply.was_seen = !launches.empty() || !watches.empty();
  for (const trace::Watch& watch : watches) {
    std::ranges::copy(watch.files.read, std::back_inserter(reply.files_read));
    std::ranges::copy(watch.files.written, std::back_inserter(reply.files_written));
  }
  std::vector<skeleton::LaunchSpan> spans;
  for (const fs::path& launch : launches) {
    try {
      const std::optional<trace::Progress> progress = trace::read_progress(launch);
      const trace::Header header = progress && progress->header.flags.monitored
                                       ? progress->header
                                       : trace::read_rank(launch, 0).header;
      spans.push_back({header.process_start, header.end});
      if (header.flags.monitored) {
        add_summary(reply, summary_of_monitored(header));
        continue;
      }
      skeleton::Skeleton built = skeleton::build_skeleton(launch);
      skeleton::add_watched(watches, spans.back(), built);
      add_skeleton(reply, built);
    } catch (const std::runtime_error& error) {
      reply.remarks.emplace_back(error.what());
    }
  }
  // One host's processes say little of several that work together by other means than a traced MPI.
  const bool is_all_seen = !launches.empty() || std::ranges::all_of(watches, [&](const trace::Watch& watch) {
    return watch.host == watches.front().host;
  });
  if (!is_all_seen || !reply.remarks.empty()) return;
  try {
    const std::optional<skeleton::Skeleton> outside = skeleton::build_outside(watches, spans);
    if (outside && outside->traced_time >= core::Seconds{request.least_work}) add_skeleton(reply, *outside);
  } catch (const std::runtime_error& error) {
    reply.remarks.emplace_back(error.what());
  }
}

void name_programs(wire::ReplyT& reply) {
  std::vector<std::string>& names = reply.programs;
  for (const auto& skeleton : reply.skeletons) {
    if ((skeleton->uses_mpi || names.empty()) && std::ranges::count(names, skeleton->program) == 0)
      names.push_back(skeleton->program);
  }
  const auto could_be_any_work = [](const std::string& name) {
    return name.empty() || recognition::role_of(name) != recognition::CommandRole::program ||
           recognition::is_interpreter(name);
  };
  if (std::ranges::any_of(names, could_be_any_work)) names.clear();
}

void stage_probe(const wire::RequestT& request) {
  if (::mkdir(request.path.c_str(), 0700) != 0) core::throw_errno("cannot make " + request.path);
  core::replace_file(fs::path{request.path} / kStagedSkeleton, request.bytes);
}

std::string fetch_result(const fs::path& directory) {
  constexpr std::size_t kMaxBytes = std::size_t{32} << 20U;
  if (fs::exists(directory / kResultFile))
    return core::read_owned_file(directory / kResultFile, ::getuid(), kMaxBytes);
  if (!fs::exists(directory / "output"))
    throw std::runtime_error("it left no output; do the nodes share the spool?");
  throw std::runtime_error("it left no result, and printed: " +
                           core::read_owned_file(directory / "output", ::getuid(), kMaxBytes));
}

void list_old_entries(const wire::RequestT& request, wire::ReplyT& reply) {
  // Longer than any probe lasts, and than a finished job waits for its skeleton to be built.
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours{3};
  for (const fs::directory_entry& entry : fs::directory_iterator{request.path}) {
    if (std::error_code gone; entry.last_write_time(gone) < long_ago && !gone)
      reply.remarks.push_back(entry.path().filename());
  }
}

void judge_replay(const wire::RequestT& request, wire::ReplyT& reply) {
  skeleton::Skeleton skeleton = decode_skeleton(request.bytes);
  const replay::Result result = replay::decode(request.result);
  if (skeleton.reference_replay.empty()) {
    replay::attach_reference(skeleton, result);
    add_skeleton(reply, skeleton);
  }
  reply.may_not_run = estimator::replay::may_not_run_on(skeleton, result);
  reply.runtimes.push_back(to_wire(estimator::replay::predict_launch(skeleton, result)));
}

void evaluate_model(const wire::RequestT& request, wire::ReplyT& reply) {
  const skeleton::Skeleton skeleton = decode_skeleton(request.bytes);
  for (const auto& target : request.targets) {
    reply.runtimes.push_back(to_wire(estimator::predict_from_model(skeleton, from_wire(*request.rates),
                                                                   {.rates = from_wire(*target->rates),
                                                                    .ranks = target->ranks,
                                                                    .nodes = target->nodes,
                                                                    .speeds = target->speeds})));
  }
}

void add_bearing(wire::ReplyT& reply, std::size_t launch, trace::Time seen, core::Seconds in_launches,
                 const std::optional<estimator::Progress>& progress) {
  if (!progress) return;
  reply.bearing = std::make_unique<wire::BearingT>(
      wire::BearingT{{},
                     static_cast<std::uint32_t>(launch),
                     core::unix_time(std::chrono::round<std::chrono::seconds>(seen)),
                     in_launches.count(),
                     progress->done,
                     progress->remaining.count(),
                     progress->pace,
                     progress->cpu_share,
                     progress->fits});
}

void locate_run(const wire::RequestT& request, wire::ReplyT& reply) {
  const std::vector<fs::path> launches = launches_of_run(request);
  if (launches.size() > request.skeletons.size())
    return add_bearing(reply, launches.size() - 1, core::now(), {}, estimator::Progress{.fits = false});
  const skeleton::Skeleton model =
      decode_skeleton(request.skeletons.at(std::max<std::size_t>(launches.size(), 1) - 1));
  const estimator::Slowdown expected{request.wall_factor, request.cpu_factor};
  if (!model.uses_mpi) {
    const std::vector<trace::Watch> watches =
        is_own(request.path) ? watches_of_run(request) : std::vector<trace::Watch>{};
    const trace::Course course = skeleton::course_of(watches);
    if (!course.empty())
      add_bearing(reply, 0, watches.front().start + course.back().time, course.back().time,
                  estimator::locate(model.course, course, expected));
    return;
  }
  core::Seconds in_launches{0};
  std::optional<trace::Progress> latest;
  for (const fs::path& launch : launches) {
    latest = trace::read_progress(launch);
    if (latest) in_launches += latest->header.end - latest->header.process_start;
  }
  if (!latest) return;
  add_bearing(reply, launches.size() - 1, latest->header.end, in_launches,
              latest->header.flags.partial ? estimator::locate(model.course, latest->totals.course, expected)
                                           : estimator::Progress{.done = 1});
}

void recognise_script(const wire::RequestT& request, wire::ReplyT& reply) {
  const wire::JobT& job = *request.job;
  const recognition::Recognition seen =
      recognition::recognise(request.bytes, {{.user = core::UserId{::getuid()},
                                              .user_name = job.user,
                                              .processors = job.parallel ? 2U : 1U,
                                              .array_task = job.array_task,
                                              .container = job.container},
                                             request.path,
                                             from_wire(job.context.get()),
                                             job.home,
                                             job.name});
  wire::ScriptT& sent = *(reply.script = std::make_unique<wire::ScriptT>());
  sent.work = to_wire(seen.work);
  sent.application = to_wire(seen.application);
  sent.series = to_wire(seen.series);
  sent.layout = to_wire(seen.layout);
  sent.programs = seen.programs;
  for (const auto& [name, value] : seen.parameters)
    sent.parameters.push_back(std::make_unique<wire::ParameterT>(wire::ParameterT{{}, name, value}));
  sent.inputs = to_wire(seen.inputs);
  for (const std::vector<std::string>& words : seen.launch_lines)
    sent.commands.push_back(
        *to_wire(core::digest_of_command(words.front(), trace::hash_arguments(std::span{words}.subspan(1)))));
  sent.limit = core::raw(seen.request.script);
  sent.signalled = seen.request.signalled;
  sent.heterogeneous = seen.request.heterogeneous;
  sent.container = seen.request.container;
  sent.own_preload = seen.request.own_preload;
}

void take_fingerprint(const wire::RequestT& request, wire::ReplyT& reply) {
  const wire::InputsT& paths = *request.inputs;
  std::vector<recognition::RunSpan> runs;
  runs.reserve(request.runs.size());
  for (const wire::Span& run : request.runs)
    runs.push_back({core::instant_at(run.start()), core::instant_at(run.end()), run.same_submission(),
                    run.is_under_way()});
  recognition::KnownFiles known{.written = {request.files_written.begin(), request.files_written.end()}};
  for (const wire::ReadFile& file : request.files_read)
    known.read[file.name()] = core::instant_at(file.since());
  const recognition::Fingerprint taken = recognition::fingerprint_inputs({{},
                                                                          paths.files,
                                                                          paths.executables,
                                                                          paths.candidates,
                                                                          paths.directories,
                                                                          paths.work_dir,
                                                                          paths.has_unknown},
                                                                         runs, known);
  wire::FingerprintT& sent = *(reply.fingerprint = std::make_unique<wire::FingerprintT>());
  sent.digest = to_wire(taken.digest);
  sent.shape = to_wire(taken.shape);
  for (const core::Parameter& measure : taken.measures) sent.measures.push_back(measure.value);
  for (const core::Seconds deadline : taken.deadlines) sent.deadlines.push_back(deadline.count());
  sent.complete = taken.complete;
  sent.edited = core::unix_time(taken.edited);
  sent.neighbours_edited = core::unix_time(taken.neighbours_edited);
  for (const std::string& path : std::span{taken.files}.first(std::min(taken.files.size(), kMaxFiles))) {
    if (const auto file = trace::fingerprint_file(path)) sent.as_traced.push_back(file->fingerprint);
  }
  std::ranges::sort(sent.as_traced);
}

void perform(const wire::RequestT& request, wire::ReplyT& reply) {
  switch (request.task) {
    case wire::Task::build:
      build_launches(request, reply);
      return name_programs(reply);
    case wire::Task::inspect:
      add_summary(reply, skeleton::summarise(decode_skeleton(request.bytes)));
      return;
    case wire::Task::stage:
      return stage_probe(request);
    case wire::Task::recognise:
      return recognise_script(request, reply);
    case wire::Task::fetch:
      reply.bytes = fetch_result(request.path);
      return;
    case wire::Task::list_old:
      return list_old_entries(request, reply);
    case wire::Task::judge:
      return judge_replay(request, reply);
    case wire::Task::model:
      return evaluate_model(request, reply);
    case wire::Task::locate:
      return locate_run(request, reply);
    case wire::Task::fingerprint:
      return take_fingerprint(request, reply);
    case wire::Task::batch:
      for (const auto& each : request.batch)
        perform(*each, *reply.batch.emplace_back(std::make_unique<wire::ReplyT>()));
      return;
    case wire::Task::remove:
      if (is_own(request.path)) fs::remove_all(request.path);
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
