#include "trace/course.hpp"

#include <algorithm>
#include <functional>

#include "core/format_error.hpp"
#include "trace/course_format.hpp"

namespace skelcast::trace {

CodeCounts sum_of(CodeCounts one, const CodeCounts& other) {
  std::ranges::transform(one, other, one.begin(), std::plus{});
  return one;
}

CodeCounts counted_since(const CodeCounts& earlier, CodeCounts later) {
  std::ranges::transform(earlier, later, later.begin(),
                         [](std::uint32_t from, std::uint32_t to) { return to - std::min(from, to); });
  return later;
}

flatbuffers::Offset<flatbuffers::Vector<std::uint32_t>> store_code_counts(
    flatbuffers::FlatBufferBuilder& builder, const CodeCounts& counts) {
  return counts == CodeCounts{} ? 0 : builder.CreateVector(counts.data(), counts.size());
}

CodeCounts load_code_counts(const flatbuffers::Vector<std::uint32_t>* stored) {
  CodeCounts counts{};
  if (stored == nullptr) return counts;
  if (stored->size() != counts.size())
    throw core::FormatError("holds counts of samples that are out of range");
  std::copy(stored->begin(), stored->end(), counts.begin());
  return counts;
}

void extend(Course& course, Milestone next) {
  if (next.time <= (course.empty() ? std::chrono::nanoseconds{} : course.back().time)) return;
  if (!course.empty()) {
    next.cpu_time = std::max(next.cpu_time, course.back().cpu_time);
    for (const auto& [marker, count] : course.back().counts)
      next.counts[marker] = std::max(next.counts[marker], count);
  }
  if (course.size() == kMaxMilestones) {
    for (std::size_t index = 0; index < kMaxMilestones / 2; ++index)
      course[index] = std::move(course[2 * index + 1]);
    course.resize(kMaxMilestones / 2);
  }
  course.push_back(std::move(next));
}

flatbuffers::Offset<stored_course::Course> store_course(flatbuffers::FlatBufferBuilder& builder,
                                                        const Course& course) {
  std::vector<flatbuffers::Offset<stored_course::Milestone>> milestones;
  milestones.reserve(course.size());
  for (const Milestone& milestone : course) {
    std::vector<flatbuffers::Offset<stored_course::Count>> counts;
    counts.reserve(milestone.counts.size());
    for (const auto& [marker, count] : milestone.counts)
      counts.push_back(stored_course::CreateCount(builder, marker, count));
    const auto code = store_code_counts(builder, milestone.code);
    milestones.push_back(stored_course::CreateMilestone(
        builder, milestone.time.count(), milestone.cpu_time.count(), builder.CreateVector(counts), code));
  }
  return stored_course::CreateCourseDirect(builder, &milestones);
}

Course load_course(const stored_course::Course* stored) {
  if (stored == nullptr) return {};
  const auto require = [](bool holds) {
    if (!holds) throw core::FormatError("holds a course that is out of range");
  };
  require(stored->milestones()->size() <= kMaxMilestones);
  Course course;
  for (const stored_course::Milestone* source : *stored->milestones()) {
    require(source->cpu_time() >= 0 && source->counts()->size() <= core::kBytesWritten + 1U);
    Milestone next{std::chrono::nanoseconds{source->time()}, std::chrono::nanoseconds{source->cpu_time()}};
    for (const stored_course::Count* each : *source->counts()) {
      require(each->marker() <= core::kBytesWritten);
      next.counts[each->marker()] = each->count();
    }
    next.code = load_code_counts(source->code());
    extend(course, std::move(next));
  }
  return course;
}

}  // namespace skelcast::trace
