// A course as a table of a larger FlatBuffer.
#pragma once

#include "trace/course.hpp"
#include "trace/course_generated.h"

namespace skelcast::trace {

[[nodiscard]] flatbuffers::Offset<stored_course::Course> store_course(flatbuffers::FlatBufferBuilder& builder,
                                                                      const Course& course);

/// Null gives an empty course. Throws core::FormatError on one that is past the limits.
[[nodiscard]] Course load_course(const stored_course::Course* stored);

[[nodiscard]] flatbuffers::Offset<flatbuffers::Vector<std::uint32_t>> store_code_counts(
    flatbuffers::FlatBufferBuilder& builder, const CodeCounts& counts);
[[nodiscard]] CodeCounts load_code_counts(const flatbuffers::Vector<std::uint32_t>* stored);

}  // namespace skelcast::trace
