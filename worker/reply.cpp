#include "worker/reply.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/installation.hpp"
#include "core/process.hpp"
#include "recognition/deadlines.hpp"

namespace skelcast::worker {
namespace {

constexpr std::size_t kMaxText = 400;
constexpr std::size_t kMaxPath = 4096;
constexpr std::size_t kMaxRemarks = 16;
constexpr std::uint32_t kMaxCount = 1 << 24;
constexpr double kMaxSeconds = 1e8;
constexpr double kMaxSigma = 10;

constexpr std::chrono::seconds kQuickTaskLimit{30};
constexpr std::chrono::seconds kSlowTaskLimit{600};

void require(bool holds) {
  if (!holds) core::refuse_damaged(kMessageFormat, "a field is missing or out of bounds");
}

double bounded(double value, double most) {
  require(value >= 0 && value <= most);
  return value;
}

core::Seconds checked_seconds(double value) { return core::Seconds{bounded(value, kMaxSeconds)}; }

std::uint32_t checked_count(std::uint32_t value) {
  require(value >= 1 && value <= kMaxCount);
  return value;
}

std::string path_in(const flatbuffers::String* sent) {
  return {sent->c_str(), std::min<std::size_t>(sent->size(), kMaxPath)};
}

/// Short and on one line, since it reaches logs.
std::string text_in(const flatbuffers::String* sent) {
  std::string shown = sent != nullptr ? path_in(sent).substr(0, kMaxText) : "";
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return shown;
}

template <class Sent, class Convert = std::identity>
auto first_of(const Sent* sent, std::size_t most, Convert convert = {}) {
  std::vector<std::decay_t<decltype(convert(sent->Get(0)))>> all;
  for (flatbuffers::uoffset_t index = 0; sent != nullptr && index < std::min<std::size_t>(sent->size(), most);
       ++index)
    all.push_back(convert(sent->Get(index)));
  return all;
}

core::SkeletonSummary summary_in(const wire::Skeleton& sent) {
  return {.identity = from_wire(sent.identity()),
          .program = text_in(sent.program()),
          .ranks = checked_count(sent.ranks()),
          .nodes = checked_count(sent.nodes()),
          .threads = checked_count(sent.threads()),
          .traced = checked_seconds(sent.traced()),
          .parts = {checked_seconds(sent.compute()), checked_seconds(sent.communication()),
                    checked_seconds(sent.io())},
          .sampled = checked_seconds(sent.sampled()),
          .has_reference = sent.has_reference(),
          .partial = sent.partial(),
          .warnings = first_of(sent.warnings(), kMaxRemarks, text_in),
          .launch = checked_seconds(sent.launch()),
          .command = from_wire(sent.command()),
          .inputs = first_of(sent.inputs(), kMaxFiles),
          .uses_mpi = sent.uses_mpi(),
          .may_need_avx = sent.may_need_avx(),
          .uses_mpich = sent.uses_mpich(),
          .markers = sent.markers()};
}

Recognised recognised_in(const wire::Reply* reply) {
  const wire::Script* sent = reply->script();
  require(sent != nullptr && sent->inputs() != nullptr &&
          sent->limit() <= core::raw(core::ScriptLimit::bounded_by_signal));
  const wire::Inputs& inputs = *sent->inputs();
  const auto parameter_in = [](const wire::Parameter* each) {
    return core::Parameter{text_in(each->name()), bounded(each->value(), std::numeric_limits<double>::max())};
  };
  return {.script = {.work = from_wire(sent->work()),
                     .application = from_wire(sent->application()),
                     .series = from_wire(sent->series()),
                     .layout = from_wire(sent->layout()),
                     .programs = first_of(sent->programs(), kMaxRemarks, text_in),
                     .inputs = {.files = first_of(inputs.files(), kMaxFiles, path_in),
                                .executables = first_of(inputs.executables(), kMaxFiles, path_in),
                                .candidates = first_of(inputs.candidates(), kMaxFiles, path_in),
                                .directories = first_of(inputs.directories(), kMaxFiles, path_in),
                                .work_dir = inputs.work_dir() != nullptr ? path_in(inputs.work_dir()) : "",
                                .has_unknown = inputs.has_unknown()},
                     .parameters = first_of(sent->parameters(), kMaxRemarks, parameter_in),
                     .request = {.signalled = sent->signalled(),
                                 .heterogeneous = sent->heterogeneous(),
                                 .container = sent->container(),
                                 .own_preload = sent->own_preload(),
                                 .script = core::ScriptLimit{sent->limit()}}},
          .commands = first_of(sent->commands(), kMaxLaunches + 1,
                               [](const wire::Hash* each) { return from_wire(each); })};
}

InputCheck input_check_in(const wire::Reply* reply) {
  const wire::Fingerprint* sent = reply->fingerprint();
  require(sent != nullptr);
  return {{from_wire(sent->digest()),
           sent->complete(),
           core::instant_at(sent->edited()),
           core::instant_at(sent->neighbours_edited()),
           {},
           from_wire(sent->shape()),
           {},
           first_of(sent->deadlines(), recognition::kMaxDeadlines, checked_seconds)},
          first_of(sent->as_traced(), kMaxFiles),
          first_of(sent->measures(), recognition::kMaxMeasures, [](double value) {
            require(std::isfinite(value));
            return value;
          })};
}

auto all_of_batch(const wire::Reply& reply, std::size_t count, const auto& convert) {
  require(reply.batch() != nullptr && reply.batch()->size() == count);
  return first_of(reply.batch(), count, convert);
}

}  // namespace

Reply::Reply(core::UserId user, wire::RequestT request) {
  const bool is_slow = request.task == wire::Task::build || request.task == wire::Task::model ||
                       request.task == wire::Task::remove;
  wire::MessageT message;
  message.request = std::make_unique<wire::RequestT>(std::move(request));
  buffer_ = core::unseal(core::run_as(user, {{core::installed_program("skelcast-worker")}},
                                      core::pack(std::move(message), kMessageFormat, 1),
                                      {.time = is_slow ? kSlowTaskLimit : kQuickTaskLimit}),
                         kMessageFormat);
  reply_ = core::verified_root<wire::Message>(buffer_, kMessageFormat).reply();
  require(reply_ != nullptr);
}

std::vector<Recognised> Reply::recognised(std::size_t count) const {
  return all_of_batch(*reply_, count, recognised_in);
}

std::vector<InputCheck> Reply::input_checks(std::size_t count) const {
  return all_of_batch(*reply_, count, input_check_in);
}

core::SeenFiles Reply::files() const {
  return {first_of(reply_->files_read(), core::kMaxSeenFiles),
          first_of(reply_->files_written(), core::kMaxSeenFiles)};
}

std::vector<EncodedSkeleton> Reply::skeletons() const {
  std::size_t bytes = 0;
  return first_of(reply_->skeletons(), kMaxLaunches + 1, [&](const wire::Skeleton* sent) {
    EncodedSkeleton skeleton{summary_in(*sent), flatbuffers::GetString(sent->bytes())};
    bytes += skeleton.bytes.size();
    require(bytes <= buffer_.size());
    return skeleton;
  });
}

std::vector<core::OrAbstention<core::RuntimeDistribution>> Reply::runtimes(std::size_t count) const {
  require(reply_->runtimes() != nullptr && reply_->runtimes()->size() == count);
  return first_of(reply_->runtimes(), count,
                  [](const wire::Runtime* sent) -> core::OrAbstention<core::RuntimeDistribution> {
                    if (sent->abstention() != nullptr) return core::Abstention{text_in(sent->abstention())};
                    require(sent->median() > 0);
                    return core::RuntimeDistribution{checked_seconds(sent->median()),
                                                     bounded(sent->sigma_below(), kMaxSigma),
                                                     bounded(sent->sigma_above(), kMaxSigma)};
                  });
}

std::optional<Bearing> Reply::bearing() const {
  const wire::Bearing* sent = reply_->bearing();
  if (sent == nullptr) return std::nullopt;
  constexpr double kMaxRatio = 1e6;
  require(sent->seen() >= 0);
  return Bearing{sent->launch(),
                 core::instant_at(sent->seen()),
                 checked_seconds(sent->in_launches()),
                 {bounded(sent->done(), 1), checked_seconds(sent->remaining()),
                  bounded(sent->pace(), kMaxRatio), bounded(sent->cpu_share(), kMaxRatio), sent->fits()}};
}

std::vector<std::string> Reply::remarks() const { return first_of(reply_->remarks(), kMaxRemarks, text_in); }

std::vector<std::string> Reply::programs() const {
  return first_of(reply_->programs(), kMaxRemarks, text_in);
}

std::vector<std::string> Reply::names() const { return first_of(reply_->remarks(), kMaxPath, path_in); }

}  // namespace skelcast::worker
