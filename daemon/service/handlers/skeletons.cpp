// cache list, show, export, add, remove and share. A skeleton that the caller may not see does not exist.
#include <algorithm>

#include "core/account.hpp"
#include "daemon/service/documents.hpp"
#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

using skeleton_cache::SkeletonEntry;

constexpr std::size_t kShortestIdPrefix = 4;

std::vector<SkeletonEntry> visible_skeletons(const Context& context, const Caller& caller) {
  return caller.administrator ? context.cache.skeletons() : context.cache.skeletons_visible_to(caller.user);
}

/// The `id` argument, which may be the start of an id.
SkeletonEntry named_skeleton(const Context& context, const Request& request) {
  const auto name = request.required<std::string>("id");
  if (name.size() < kShortestIdPrefix) {
    throw rpc::Refusal(fmt::format("give at least {} digits of a skeleton's id", kShortestIdPrefix));
  }
  std::vector<SkeletonEntry> matches;
  if (const auto id = core::Digest::from_hex(name)) {
    const auto entry = context.cache.find_skeleton(*id);
    if (entry && (entry->shared || request.caller.may_act_for(entry->owner))) matches.push_back(*entry);
  } else {
    matches = visible_skeletons(context, request.caller);
    std::erase_if(matches, [&](const SkeletonEntry& entry) { return !entry.id.hex().starts_with(name); });
  }
  if (matches.empty())
    throw rpc::Refusal(fmt::format("there is no skeleton {}; see skelcast cache list", name));
  if (matches.size() > 1) {
    throw rpc::Refusal(fmt::format("{} skeletons begin with {}; give more digits", matches.size(), name));
  }
  return matches.front();
}

Json skeleton_document(const SkeletonEntry& entry) {
  return {{"id", entry.id.hex()},
          {"user", core::user_name(entry.owner)},
          {"program", entry.summary.program},
          {"ranks", entry.summary.ranks},
          {"nodes", entry.summary.nodes},
          {"threads", entry.summary.threads},
          {"traced_seconds", entry.summary.traced.count()},
          {"bytes", entry.bytes},
          {"created", unix_time(entry.created)},
          {"last_used", unix_time(entry.last_used)},
          {"shared", entry.shared}};
}

Json result_document(const skeleton_cache::ClassResult& result, const ClassNames& names) {
  Json document = {{"class", names(result.node_class)},
                   {"source", core::name_of(result.source)},
                   {"ranks", result.ranks},
                   {"taken", unix_time(result.taken)},
                   {"cost_node_seconds", result.cost.count()},
                   {"failure", text_or_null(result.failure)}};
  if (result.runtime) document.update(document_of(*result.runtime));
  return document;
}

/// The job whose work an added skeleton is to stand for.
std::optional<core::JobRecord> job_to_link(const Context& context, const Request& request,
                                           core::UserId owner) {
  const auto job = request.given<std::uint32_t>("job");
  if (!job) return std::nullopt;
  auto record = context.cache.find_job(core::JobId{*job});
  if (!record || record->features.user != owner) {
    throw rpc::Refusal(fmt::format("there is no record of a job {} of {}", *job, core::user_name(owner)));
  }
  if (!record->features.work.case_key.known()) {
    throw rpc::Refusal(fmt::format("job {} had no script by which its work could be recognised", *job));
  }
  return record;
}

}  // namespace

Reply list_skeletons(const Context& context, const Request& request) {
  std::vector<SkeletonEntry> entries = visible_skeletons(context, request.caller);
  if (request.given<std::string>("user")) {
    std::erase_if(entries, [owner = request.subject()](const auto& entry) { return entry.owner != owner; });
  }
  std::ranges::stable_sort(entries, {}, &SkeletonEntry::created);
  Json skeletons = Json::array();
  for (const SkeletonEntry& entry : entries) skeletons.push_back(skeleton_document(entry));
  return {{{"skeletons", std::move(skeletons)}}};
}

Reply show_skeleton(const Context& context, const Request& request) {
  const SkeletonEntry entry = named_skeleton(context, request);
  const ClassNames names(context.control.nodes());
  Json document = skeleton_document(entry);
  document["traced_on"] = names(entry.traced_on);
  document["has_reference"] = entry.summary.has_reference;
  document["partial"] = entry.summary.partial;
  document["compute_seconds"] = entry.summary.parts.compute.count();
  document["communication_seconds"] = entry.summary.parts.communication.count();
  document["io_seconds"] = entry.summary.parts.io.count();
  document["warnings"] = entry.summary.warnings;
  document["results"] = Json::array();
  for (const auto& result : context.cache.results(entry.id)) {
    document["results"].push_back(result_document(result, names));
  }
  return {std::move(document)};
}

Reply export_skeleton(const Context& context, const Request& request) {
  const SkeletonEntry entry = named_skeleton(context, request);
  std::optional<std::string> bytes = context.cache.skeleton_bytes(entry.id);
  if (!bytes) {
    throw rpc::Refusal(
        fmt::format("skeleton {} is damaged; remove it, and the next run is traced afresh", entry.id.hex()));
  }
  return {skeleton_document(entry), std::move(*bytes)};
}

Reply add_skeleton(const Context& context, const Request& request) {
  const core::UserId owner = request.subject();
  const std::optional<core::JobRecord> job = job_to_link(context, request, owner);
  const core::SkeletonSummary summary = context.control.inspect(owner, request.attachment);
  const SkeletonEntry entry{.id = skeleton_cache::skeleton_id(owner, summary.identity),
                            .owner = owner,
                            .summary = summary,
                            .created = core::now(),
                            .last_used = core::now(),
                            .bytes = request.attachment.size()};
  context.cache.put_skeleton(entry, request.attachment);
  if (job) context.cache.put_link({.features = job->features, .skeletons = {entry.id}});
  context.control.skeletons_changed();
  return {skeleton_document(entry)};
}

Reply remove_skeleton(const Context& context, const Request& request) {
  const SkeletonEntry entry = named_skeleton(context, request);
  if (!request.caller.may_act_for(entry.owner)) {
    throw rpc::Refusal(
        "permission denied: a shared skeleton can be removed only by its owner or an administrator");
  }
  context.cache.remove_skeleton(entry.id);
  context.control.skeletons_changed();
  return {skeleton_document(entry)};
}

Reply share_skeleton(const Context& context, const Request& request) {
  SkeletonEntry entry = named_skeleton(context, request);
  entry.shared = request.required<bool>("shared");
  context.cache.set_shared(entry.id, entry.shared);
  context.control.skeletons_changed();
  return {skeleton_document(entry)};
}

}  // namespace skelcast::daemon::service
