#include "core/job_index.hpp"

#include <algorithm>

#include "core/job_index_generated.h"
#include "core/stored_format.hpp"

namespace skelcast::core {
namespace {

constexpr StoredFormat kJobIndexFormat{
    .noun = "job index", .identifier = "SKJI", .version = 1, .max_bytes = kMaxJobIndexBytes};

}  // namespace

std::string encode_job_index(const JobIndex& index) {
  constexpr int kFastestCompression = -5;
  job_index_file::RootT root;
  root.expires = unix_time(index.expires);
  root.locked_seconds = index.locked.count();
  root.jobs.reserve(index.jobs.size());
  for (const IndexedJob& each : index.jobs)
    root.jobs.emplace_back(raw(each.job), each.stamp, each.priority, each.site_factor, each.partitions,
                           each.is_pending, each.is_ready, each.waited);
  return pack(std::move(root), kJobIndexFormat, kFastestCompression);
}

JobIndex decode_job_index(std::string_view bytes) {
  const auto root = unpack<job_index_file::RootT>(bytes, kJobIndexFormat);
  JobIndex index{instant_at(root.expires), Seconds{root.locked_seconds}};
  index.jobs.reserve(root.jobs.size());
  for (const job_index_file::Job& each : root.jobs)
    index.jobs.push_back({JobId{each.job()}, each.stamp(), each.priority(), each.site_factor(),
                          each.partitions(), each.is_pending(), each.is_ready(), each.waited()});
  if (!std::ranges::is_sorted(index.jobs, {}, &IndexedJob::job))
    refuse_damaged(kJobIndexFormat, "its jobs are out of order");
  return index;
}

}  // namespace skelcast::core
