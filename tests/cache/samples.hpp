// Records with every field set, and no two fields alike, so that a lost or swapped one shows.
#pragma once

#include <random>

#include "skeleton_cache/cache.hpp"

namespace skelcast::test {

inline constexpr core::UserId kAlice{1001};
inline constexpr core::UserId kBob{1002};
inline constexpr std::uint64_t kMebibyte = 1 << 20;
inline constexpr skeleton_cache::Limits kSmallLimits{
    .map_bytes = 16 * kMebibyte, .user_quota_bytes = 4 * kMebibyte, .retention = std::chrono::days{90}};

inline core::Instant second(std::int64_t count) {
  return core::Instant{std::chrono::seconds{1'700'000'000 + count}};
}

inline std::string noise(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed + 1);
  std::string block(251, '\0');
  for (char& byte : block) byte = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes += block;
  bytes.resize(size);
  return bytes;
}

inline skeleton_cache::SkeletonEntry sample_skeleton(core::UserId owner, unsigned number) {
  using core::Seconds;
  const core::Digest identity = core::digest_of("run").with(number);
  return {.id = skeleton_cache::skeleton_id(owner, identity),
          .owner = owner,
          .summary = {.identity = identity,
                      .program = "solver",
                      .ranks = 8,
                      .nodes = 2,
                      .threads = 3,
                      .traced = Seconds{61.5},
                      .parts = {Seconds{40}, Seconds{20}, Seconds{1.5}},
                      .sampled = Seconds{0.25},
                      .has_reference = true,
                      .warnings = {"one warning"},
                      .launch = Seconds{62.5},
                      .command = core::digest_of("command"),
                      .inputs = {5, 6}},
          .traced_on = core::NodeClassId{2},
          .created = second(0),
          .last_used = second(number)};
}

inline core::JobFeatures sample_features(core::UserId user) {
  return {.user = user,
          .work = {core::digest_of("key"), core::digest_of("application"), core::digest_of("series"),
                   core::digest_of("work"), core::digest_of("inputs"), second(-99)},
          .name = core::digest_of("name"),
          .partition = core::digest_of("partition"),
          .parameters = {{"steps", 500}},
          .processors = 8,
          .nodes = 2,
          .time_limit = core::Seconds{600},
          .submitted = second(-100),
          .limit_is_default = true,
          .gres = core::digest_of("gpu"),
          .directory = core::digest_of("directory")};
}

inline core::Prediction sample_prediction(core::Source source, double seconds) {
  return {source, core::NodeClassId{1}, {core::Seconds{seconds}, 0.1, 0.2}, "some evidence"};
}

inline core::JobRecord sample_job(core::UserId user, std::uint32_t job) {
  return {.job = core::JobId{job},
          .features = sample_features(user),
          .programs = {"solver"},
          .predictions = {sample_prediction(core::Source::probe, 60)},
          .evidence = {sample_prediction(core::Source::history, 70)},
          .remark = "a remark",
          .placement = core::NodeClassId{1},
          .actions = {{second(1), core::ActionKind::placement, false, "", "n[3-4]", "it finishes first"}},
          .ran_on = core::NodeClassId{2},
          .elapsed = core::Seconds{0}};
}

inline core::Outcome sample_outcome(core::UserId user, std::uint32_t job) {
  return {.job = core::JobId{job},
          .features = sample_features(user),
          .node_class = core::NodeClassId{1},
          .ended = second(job),
          .elapsed = core::Seconds{63},
          .ending = core::Ending::timed_out,
          .parts = core::TimeParts{core::Seconds{1}, core::Seconds{2}, core::Seconds{3}},
          .predictions = {sample_prediction(core::Source::model, 65)},
          .answer = sample_prediction(core::Source::probe, 60)};
}

inline skeleton_cache::ClassResult sample_result(const core::Digest& skeleton) {
  return {.skeleton = skeleton,
          .node_class = core::NodeClassId{1},
          .class_generation = 4,
          .source = core::Source::model,
          .ranks = 8,
          .taken = second(5),
          .runtime = core::RuntimeDistribution{core::Seconds{58}, 0.03, 0.04},
          .failure = "none",
          .cost = core::Seconds{1.25}};
}

inline std::vector<core::Outcome> all_outcomes(const skeleton_cache::Cache& cache,
                                               const skeleton_cache::OutcomeFilter& filter = {}) {
  std::vector<core::Outcome> outcomes;
  cache.for_each_outcome([&](const core::Outcome& outcome) { outcomes.push_back(outcome); }, filter);
  return outcomes;
}

}  // namespace skelcast::test
