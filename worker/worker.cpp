#include "worker/worker.hpp"

#include <algorithm>
#include <cctype>

#include "core/installation.hpp"
#include "core/process.hpp"
#include "worker/messages.hpp"

namespace skelcast::worker {
namespace {

constexpr std::size_t kMaxReplyText = 400;
constexpr std::uint32_t kMaxReplyCount = 1 << 24;
constexpr double kMaxReplySeconds = 1e8;
constexpr double kMaxReplySigma = 10;

constexpr std::chrono::seconds kQuickTaskLimit{30};
constexpr std::chrono::seconds kSlowTaskLimit{600};

/// A reply, read in place: unpacking would let a few bytes of shared offsets fill the daemon's memory.
class CheckedReply {
 public:
  CheckedReply(core::UserId owner, wire::RequestT request, std::chrono::seconds time_limit) {
    wire::MessageT message;
    message.request = std::make_unique<wire::RequestT>(std::move(request));
    const std::string sent = core::pack(std::move(message), kMessageFormat, 1);
    buffer_ = core::unseal(
        core::run_as(owner, core::installed_program("skelcast-worker"), sent, {.time = time_limit}),
        kMessageFormat);
    reply_ = core::verified_root<wire::Message>(buffer_, kMessageFormat).reply();
    require(reply_ != nullptr);
  }
  CheckedReply(const CheckedReply&) = delete;
  CheckedReply& operator=(const CheckedReply&) = delete;

  [[nodiscard]] std::vector<EncodedSkeleton> skeletons() const {
    std::vector<EncodedSkeleton> all;
    std::size_t bytes = 0;
    if (reply_->skeletons() == nullptr) return all;
    require(reply_->skeletons()->size() <= kMaxLaunches);
    for (const wire::Skeleton* skeleton : *reply_->skeletons()) {
      all.push_back({summary_of(*skeleton), flatbuffers::GetString(skeleton->bytes())});
      bytes += all.back().bytes.size();
      require(bytes <= buffer_.size());
    }
    return all;
  }

  [[nodiscard]] std::vector<core::OrAbstention<core::RuntimeDistribution>> runtimes(std::size_t count) const {
    require(reply_->runtimes() != nullptr && reply_->runtimes()->size() == count);
    std::vector<core::OrAbstention<core::RuntimeDistribution>> all;
    for (const wire::Runtime* runtime : *reply_->runtimes()) {
      if (runtime->abstention() != nullptr) {
        all.emplace_back(core::Abstention{text(runtime->abstention())});
        continue;
      }
      require(runtime->median() > 0);
      all.emplace_back(core::RuntimeDistribution{seconds(runtime->median()),
                                                 bounded(runtime->sigma_below(), kMaxReplySigma),
                                                 bounded(runtime->sigma_above(), kMaxReplySigma)});
    }
    return all;
  }

  [[nodiscard]] core::Digest fingerprint() const { return digest(reply_->fingerprint()); }
  [[nodiscard]] std::vector<std::string> remarks() const { return texts(reply_->remarks()); }

  static void require(bool holds) {
    if (!holds) core::refuse_damaged(kMessageFormat, "a field is missing or out of bounds");
  }

 private:
  static double bounded(double value, double most) {
    require(value >= 0 && value <= most);
    return value;
  }

  static core::Seconds seconds(double value) { return core::Seconds{bounded(value, kMaxReplySeconds)}; }

  static std::uint32_t count(std::uint32_t value) {
    require(value >= 1 && value <= kMaxReplyCount);
    return value;
  }

  static core::Digest digest(const wire::Hash* hash) {
    return hash == nullptr ? core::Digest{} : core::Digest{hash->high(), hash->low()};
  }

  /// Short and on one line, since it reaches logs.
  static std::string text(const flatbuffers::String* sent) {
    if (sent == nullptr) return "";
    std::string shown{sent->c_str(), std::min<std::size_t>(sent->size(), kMaxReplyText)};
    std::ranges::replace_if(
        shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    return shown;
  }

  static std::vector<std::string> texts(
      const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* sent) {
    std::vector<std::string> all;
    while (sent != nullptr && all.size() < std::min<std::size_t>(sent->size(), kMaxRemarks)) {
      all.push_back(text(sent->Get(static_cast<flatbuffers::uoffset_t>(all.size()))));
    }
    return all;
  }

  static core::SkeletonSummary summary_of(const wire::Skeleton& sent) {
    return {.identity = digest(sent.identity()),
            .program = text(sent.program()),
            .ranks = count(sent.ranks()),
            .nodes = count(sent.nodes()),
            .threads = count(sent.threads()),
            .traced = seconds(sent.traced()),
            .parts = {seconds(sent.compute()), seconds(sent.communication()), seconds(sent.io())},
            .sampled = seconds(sent.sampled()),
            .has_reference = sent.has_reference(),
            .partial = sent.partial(),
            .warnings = texts(sent.warnings())};
  }

  std::string buffer_;
  const wire::Reply* reply_ = nullptr;
};

wire::RequestT request_for(wire::Task task, const std::filesystem::path& path, std::string skeleton = "") {
  wire::RequestT request;
  request.task = task;
  request.path = path;
  request.skeleton = std::move(skeleton);
  return request;
}

}  // namespace

Built build(core::UserId owner, const std::filesystem::path& trace_directory) {
  const CheckedReply reply{owner, request_for(wire::Task::build, trace_directory), kSlowTaskLimit};
  return {reply.skeletons(), reply.remarks()};
}

core::SkeletonSummary inspect(core::UserId owner, std::string skeleton) {
  const auto skeletons =
      CheckedReply{owner, request_for(wire::Task::inspect, {}, std::move(skeleton)), kQuickTaskLimit}
          .skeletons();
  CheckedReply::require(skeletons.size() == 1);
  return skeletons.front().summary;
}

void stage(core::UserId owner, const std::filesystem::path& probe_directory, std::string skeleton) {
  const CheckedReply reply{owner, request_for(wire::Task::stage, probe_directory, std::move(skeleton)),
                           kQuickTaskLimit};
}

Replayed collect(core::UserId owner, const std::filesystem::path& probe_directory, std::string skeleton) {
  const CheckedReply reply{owner, request_for(wire::Task::collect, probe_directory, std::move(skeleton)),
                           kQuickTaskLimit};
  Replayed replayed{.runtime = reply.runtimes(1).front()};
  if (auto skeletons = reply.skeletons(); !skeletons.empty()) {
    replayed.with_reference = std::move(skeletons.front());
  }
  return replayed;
}

std::vector<core::OrAbstention<core::RuntimeDistribution>> model(core::UserId owner, std::string skeleton,
                                                                 const core::NodeRates& traced_on,
                                                                 std::span<const ModelTarget> targets) {
  wire::RequestT request = request_for(wire::Task::model, {}, std::move(skeleton));
  request.rates = to_wire(traced_on);
  for (const ModelTarget& target : targets) {
    auto& sent = request.targets.emplace_back(std::make_unique<wire::TargetT>());
    sent->rates = to_wire(target.rates);
    sent->ranks = target.ranks;
    sent->nodes = target.nodes;
  }
  return CheckedReply{owner, std::move(request), kSlowTaskLimit}.runtimes(targets.size());
}

core::Digest fingerprint(core::UserId owner, const recognition::InputPaths& inputs,
                         std::span<const recognition::RunSpan> runs) {
  wire::RequestT request = request_for(wire::Task::fingerprint, {});
  request.inputs = std::make_unique<wire::InputsT>();
  request.inputs->kind = static_cast<std::uint8_t>(inputs.kind);
  request.inputs->files = inputs.files;
  request.inputs->executables = inputs.executables;
  request.inputs->candidates = inputs.candidates;
  request.inputs->directories = inputs.directories;
  for (const recognition::RunSpan& run : runs) {
    request.inputs->runs.emplace_back(run.start.time_since_epoch().count(),
                                      run.end.time_since_epoch().count());
  }
  return CheckedReply{owner, std::move(request), kQuickTaskLimit}.fingerprint();
}

std::optional<std::string> check_contract(core::UserId owner, const std::filesystem::path& trace_directory,
                                          std::span<const Promise> promises,
                                          const core::NodeRates& running_on) {
  wire::RequestT request = request_for(wire::Task::contract, trace_directory);
  request.rates = to_wire(running_on);
  for (const Promise& promise : promises) {
    auto& sent = request.promises.emplace_back(std::make_unique<wire::PromiseT>());
    sent->skeleton = promise.skeleton;
    sent->runtime = to_wire(promise.runtime);
  }
  const auto remarks = CheckedReply{owner, std::move(request), kQuickTaskLimit}.remarks();
  if (remarks.empty()) return std::nullopt;
  return remarks.front();
}

void remove(core::UserId owner, const std::filesystem::path& directory) {
  const CheckedReply reply{owner, request_for(wire::Task::remove, directory), kSlowTaskLimit};
}

}  // namespace skelcast::worker
