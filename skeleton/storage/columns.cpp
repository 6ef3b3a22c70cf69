#include "skeleton/storage/columns.hpp"

#include <cstring>

namespace skelcast::skeleton::storage {
namespace {

using stored::StepKind;

class Splitter {
 public:
  Splitter(Columns& columns, Rank rank, Rank ranks) : columns_(&columns), rank_(rank), ranks_(ranks) {}

  void operator()(const Compute& compute) {
    add_step(StepKind::compute, {.special = compute.counts.has_value(), .detail = compute.threads});
    std::vector<std::uint64_t>& timings = columns_->timings;
    timings.insert(timings.end(), {static_cast<std::uint64_t>(compute.cpu_time.count()),
                                   static_cast<std::uint64_t>(compute.off_cpu_time.count()),
                                   compute.working_set_bytes, compute.failed_polls});
    if (const auto& counts = compute.counts) {
      timings.insert(timings.end(),
                     {counts->instructions, counts->cycles, counts->floating_point, counts->cache_misses});
    }
  }

  void operator()(const Send& send) { add_message(StepKind::send, send, send.synchronous); }
  void operator()(const Receive& receive) { add_message(StepKind::receive, receive, false); }

  void operator()(const Wait& wait) {
    add_step(StepKind::wait, {.target = static_cast<std::uint32_t>(wait.requests.size())});
    columns_->waited.insert(columns_->waited.end(), wait.requests.begin(), wait.requests.end());
  }

  void operator()(const Collective& collective) {
    add_step(StepKind::collective, {.variety = static_cast<std::uint8_t>(collective.kind),
                                    .target = collective.communicator,
                                    .detail = collective.root,
                                    .request = collective.request});
    std::vector<std::uint64_t>& sizes = columns_->sizes;
    sizes.push_back(collective.bytes);
    if (!has_blocks(collective.kind)) return;
    for (const auto* blocks : {&collective.blocks, &collective.received_blocks}) {
      sizes.push_back(blocks->size());
      sizes.insert(sizes.end(), blocks->begin(), blocks->end());
    }
  }

  void operator()(const FileAccess& access) {
    add_step(StepKind::file_access, {.variety = static_cast<std::uint8_t>(access.action),
                                     .special = access.collective,
                                     .target = access.file});
    // Counted from the end of the access before, so that sequential ones are all zero.
    columns_->sizes.insert(columns_->sizes.end(), {access.offset - file_position_, access.bytes,
                                                   access.block_bytes, access.stride_bytes});
    file_position_ = access.offset + access.bytes;
  }

 private:
  struct Fields {
    std::uint8_t variety = 0;
    bool special = false;
    std::uint32_t target = 0;
    std::uint32_t detail = 0;
    std::optional<RequestSlot> request{};
  };

  void add_step(StepKind kind, const Fields& fields) {
    columns_->steps.emplace_back(kind, fields.variety, fields.special, fields.request.has_value(),
                                 fields.target, fields.detail, fields.request.value_or(0));
  }

  template <typename Message>
  void add_message(StepKind kind, const Message& message, bool synchronous) {
    add_step(kind, {.special = synchronous,
                    .target = static_cast<std::uint32_t>((message.peer - rank_ + ranks_) % ranks_),
                    .detail = static_cast<std::uint32_t>(message.tag),
                    .request = message.request});
    columns_->sizes.push_back(message.bytes);
  }

  Columns* columns_;
  Rank rank_;
  Rank ranks_;
  std::uint64_t file_position_ = 0;
};

template <typename Value>
class ColumnReader {
 public:
  explicit ColumnReader(const flatbuffers::Vector<Value>& values) : values_(&values) {}

  Value next() {
    if (at_end()) core::refuse_damaged(kSkeletonFormat, "a window has fewer numbers than its steps need");
    // The verifier checks only that a vector's length is aligned.
    Value value{};
    std::memcpy(&value, values_->Data() + sizeof(Value) * position_++, sizeof(Value));
    return flatbuffers::EndianScalar(value);
  }

  std::vector<Value> next(std::uint64_t count) {
    std::vector<Value> values;
    while (values.size() < count) values.push_back(next());
    return values;
  }

  [[nodiscard]] bool at_end() const { return position_ == values_->size(); }

 private:
  const flatbuffers::Vector<Value>* values_;
  std::size_t position_ = 0;
};

class Joiner {
 public:
  Joiner(const stored::Script& script, const stored::Numbers& sizes, const stored::Numbers& timings,
         Rank rank, Rank ranks)
      : waited_(*script.waited()),
        sizes_(*sizes.values()),
        timings_(*timings.values()),
        rank_(rank),
        ranks_(ranks) {}

  Operation read(const stored::Step& step) {
    const auto request = step.has_request() ? std::optional(step.request()) : std::nullopt;
    const auto peer = static_cast<Rank>((std::int64_t{rank_} + step.target()) % ranks_);
    const auto tag = static_cast<std::int32_t>(step.detail());
    switch (step.kind()) {
      case StepKind::compute:
        return read_compute(step);
      case StepKind::send:
        return Send{peer, tag, sizes_.next(), step.special(), request};
      case StepKind::receive:
        return Receive{peer, tag, sizes_.next(), request};
      case StepKind::wait:
        return Wait{waited_.next(step.target())};
      case StepKind::collective:
        return read_collective(step, request);
      case StepKind::file_access:
        return read_file_access(step);
    }
    core::refuse_damaged(kSkeletonFormat, "a step is of an unknown kind");
  }

  [[nodiscard]] bool used_everything() const {
    return waited_.at_end() && sizes_.at_end() && timings_.at_end();
  }

 private:
  Compute read_compute(const stored::Step& step) {
    Compute compute{.threads = step.detail()};
    compute.cpu_time = std::chrono::nanoseconds(timings_.next());
    compute.off_cpu_time = std::chrono::nanoseconds(timings_.next());
    compute.working_set_bytes = timings_.next();
    compute.failed_polls = timings_.next();
    if (step.special()) {
      compute.counts = WorkCounts{timings_.next(), timings_.next(), timings_.next(), timings_.next()};
    }
    return compute;
  }

  Collective read_collective(const stored::Step& step, std::optional<RequestSlot> request) {
    Collective collective{.kind = CollectiveKind{step.variety()},
                          .communicator = step.target(),
                          .root = step.detail(),
                          .bytes = sizes_.next(),
                          .request = request};
    if (has_blocks(collective.kind)) {
      collective.blocks = sizes_.next(sizes_.next());
      collective.received_blocks = sizes_.next(sizes_.next());
    }
    return collective;
  }

  FileAccess read_file_access(const stored::Step& step) {
    const FileAccess access{.action = FileAction{step.variety()},
                            .file = step.target(),
                            .collective = step.special(),
                            .offset = file_position_ + sizes_.next(),
                            .bytes = sizes_.next(),
                            .block_bytes = sizes_.next(),
                            .stride_bytes = sizes_.next()};
    file_position_ = access.offset + access.bytes;
    return access;
  }

  ColumnReader<RequestSlot> waited_;
  ColumnReader<std::uint64_t> sizes_;
  ColumnReader<std::uint64_t> timings_;
  Rank rank_;
  Rank ranks_;
  std::uint64_t file_position_ = 0;
};

}  // namespace

Columns split(const std::vector<Operation>& operations, Rank rank, Rank ranks) {
  Columns columns;
  Splitter splitter(columns, rank, ranks);
  for (const Operation& operation : operations) std::visit(splitter, operation);
  return columns;
}

std::vector<Operation> join(const stored::Script& script, const stored::Numbers& sizes,
                            const stored::Numbers& timings, Rank rank, Rank ranks) {
  Joiner joiner(script, sizes, timings, rank, ranks);
  std::vector<Operation> operations;
  operations.reserve(script.steps()->size());
  for (const stored::Step* step : *script.steps()) operations.push_back(joiner.read(*step));
  if (!joiner.used_everything()) {
    core::refuse_damaged(kSkeletonFormat, "a window has more numbers than its steps need");
  }
  return operations;
}

}  // namespace skelcast::skeleton::storage
