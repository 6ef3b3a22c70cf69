// Which field of each value goes to which field of the schema.
#include "skeleton_cache/records.hpp"

#include "core/stored_format.hpp"
#include "skeleton_cache/record_fields.hpp"

namespace skelcast::skeleton_cache::stored {

void match_fields(const auto& copy, auto& value, ParameterT& table) {
  copy(value.name, table.name);
  copy(value.value, table.value);
}

void match_fields(const auto& copy, auto& value, FeaturesT& table) {
  copy(value.user, table.user);
  copy(value.work.submission, table.submit_key);
  copy(value.work.case_key, table.work);
  copy(value.work.program, table.application);
  copy(value.work.inputs, table.inputs);
  copy(value.name, table.name);
  copy(value.partition, table.partition);
  copy(value.parameters, table.parameters);
  copy(value.processors, table.processors);
  copy(value.nodes, table.nodes);
  copy(value.time_limit, table.time_limit);
  copy(value.submitted, table.submitted);
  copy(value.work.series, table.series);
  copy(value.work.checked, table.checked);
  copy(value.limit_is_default, table.limit_is_default);
  copy(value.gres, table.gres);
  copy(value.directory, table.directory);
  copy(value.account, table.account);
  copy(value.input_shape, table.input_shape);
  copy(value.input_measures, table.input_measures);
}

void match_fields(const auto& copy, auto& value, PredictionT& table) {
  copy(value.source, table.source);
  copy(value.node_class, table.node_class);
  copy(value.runtime, table.runtime);
  copy(value.basis, table.basis);
}

void match_fields(const auto& copy, auto& value, ActionT& table) {
  copy(value.time, table.time);
  copy(value.kind, table.kind);
  copy(value.applied, table.applied);
  copy(value.before, table.before);
  copy(value.after, table.after);
  copy(value.reason, table.reason);
}

void match_fields(const auto& copy, auto& value, SummaryT& table) {
  copy(value.identity, table.identity);
  copy(value.program, table.program);
  copy(value.ranks, table.ranks);
  copy(value.nodes, table.nodes);
  copy(value.threads, table.threads);
  copy(value.traced, table.traced);
  copy(value.parts, table.parts);
  copy(value.sampled, table.sampled);
  copy(value.has_reference, table.has_reference);
  copy(value.partial, table.partial);
  copy(value.warnings, table.warnings);
  copy(value.launch, table.launch);
  copy(value.command, table.command);
  copy(value.inputs, table.inputs);
  copy(value.uses_mpi, table.uses_mpi);
  copy(value.may_need_avx, table.may_need_avx);
  copy(value.uses_mpich, table.uses_mpich);
  copy(value.markers, table.markers);
}

void match_fields(const auto& copy, auto& value, SkeletonT& table) {
  copy(value.id, table.id);
  copy(value.owner, table.owner);
  copy(value.summary, table.summary);
  copy(value.traced_on, table.traced_on);
  copy(value.created, table.created);
  copy(value.last_used, table.last_used);
  copy(value.bytes, table.bytes);
  copy(value.shared, table.shared);
  copy(value.checksum, table.checksum);
  copy(value.traced_across, table.traced_across);
  copy(value.traced_generation, table.traced_generation);
}

void match_fields(const auto& copy, auto& value, ResultT& table) {
  copy(value.skeleton, table.skeleton);
  copy(value.node_class, table.node_class);
  copy(value.class_generation, table.class_generation);
  copy(value.source, table.source);
  copy(value.ranks, table.ranks);
  copy(value.taken, table.taken);
  copy(value.runtime, table.runtime);
  copy(value.failure, table.failure);
  copy(value.cost, table.cost);
  copy(value.may_not_run, table.may_not_run);
}

void match_fields(const auto& copy, auto& value, OutsideT& table) {
  copy(value.node_class, table.node_class);
  copy(value.time, table.time);
}

void match_fields(const auto& copy, auto& value, LinkT& table) {
  copy(value.features, table.features);
  copy(value.skeletons, table.skeletons);
  copy(value.outside, table.outside);
}

void match_fields(const auto& copy, auto& value, JobT& table) {
  copy(value.job, table.job);
  copy(value.features, table.features);
  copy(value.programs, table.programs);
  copy(value.predictions, table.predictions);
  copy(value.evidence, table.evidence);
  copy(value.remark, table.remark);
  copy(value.placement, table.placement);
  copy(value.actions, table.actions);
  copy(value.ran_on, table.ran_on);
  copy(value.elapsed, table.elapsed);
  copy(value.label, table.label);
  copy(value.account, table.account);
  copy(value.eligible, table.eligible);
  copy(value.started, table.started);
  copy(value.held_processors, table.held_processors);
  copy(value.delay_caused, table.delay_caused);
}

void match_fields(const auto& copy, auto& value, SightingT& table) {
  copy(value.series, table.series);
  copy(value.named_program, table.named_program);
  copy(value.files.read, table.files_read);
  copy(value.files.written, table.files_written);
}

void match_fields(const auto& copy, auto& value, OutcomeT& table) {
  copy(value.job, table.job);
  copy(value.features, table.features);
  copy(value.node_class, table.node_class);
  copy(value.ended, table.ended);
  copy(value.elapsed, table.elapsed);
  copy(value.ending, table.ending);
  copy(value.parts, table.parts);
  copy(value.predictions, table.predictions);
  copy(value.answer, table.answer);
  copy(value.input_was_edited, table.input_was_edited);
  copy(value.sighting, table.sighting);
  copy(value.spanned_classes, table.spanned_classes);
}

}  // namespace skelcast::skeleton_cache::stored

namespace skelcast::skeleton_cache {
namespace {

using stored::RecordT;

constexpr core::StoredFormat kRecordFormat{
    .noun = "cache record", .identifier = "SKCR", .version = kCacheFormatVersion, .max_bytes = 256 << 20};

std::string encode_field(const auto& value, auto RecordT::*field) {
  RecordT record;
  Storing{}(value, record.*field);
  return core::pack(std::move(record), kRecordFormat, 1);
}

RecordT decode_field(std::string_view bytes, auto& value, auto RecordT::*field) {
  auto record = core::unpack<RecordT>(bytes, kRecordFormat);
  value = {};
  Loading{}(value, record.*field);
  return record;
}

}  // namespace

std::string encode(const SkeletonEntry& entry) { return encode_field(entry, &RecordT::skeleton); }
std::string encode(const ClassResult& result) { return encode_field(result, &RecordT::result); }
std::string encode(const WorkLink& link) { return encode_field(link, &RecordT::link); }
std::string encode(const core::JobRecord& record) { return encode_field(record, &RecordT::job); }
std::string encode(const State& state) { return encode_field(state.bytes, &RecordT::state); }
std::string encode(std::span<const core::Outcome> outcomes) {
  return encode_field(Outcomes(outcomes.begin(), outcomes.end()), &RecordT::outcomes);
}

void decode(std::string_view bytes, SkeletonEntry& entry) { decode_field(bytes, entry, &RecordT::skeleton); }
void decode(std::string_view bytes, ClassResult& result) { decode_field(bytes, result, &RecordT::result); }
void decode(std::string_view bytes, WorkLink& link) {
  const RecordT record = decode_field(bytes, link, &RecordT::link);
  if (record.version == 1) link.outside = {{.time = core::Seconds{record.link->around}}};
}
void decode(std::string_view bytes, core::JobRecord& record) { decode_field(bytes, record, &RecordT::job); }
void decode(std::string_view bytes, State& state) { decode_field(bytes, state.bytes, &RecordT::state); }
void decode(std::string_view bytes, Outcomes& outcomes) { decode_field(bytes, outcomes, &RecordT::outcomes); }

}  // namespace skelcast::skeleton_cache
