// A job as the estimator sees it: what is known at submission, and how it turned out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/digest.hpp"
#include "core/ids.hpp"
#include "core/job/seen_files.hpp"
#include "core/job/work_id.hpp"
#include "core/prediction.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// A number on a launch line, such as a step count, that a scaling model may depend on.
struct Parameter {
  std::string name;
  double value = 0;

  bool operator==(const Parameter&) const = default;
};

struct JobFeatures {
  UserId user{};
  WorkId work;
  /// The job's name, and its partition or queue.
  Digest name;
  Digest partition;
  std::vector<Parameter> parameters;
  std::uint32_t processors = 0;
  std::uint32_t nodes = 0;
  /// Zero when the job has no limit.
  Seconds time_limit{0};
  Instant submitted;
  /// See JobRequest.
  bool limit_is_default = false;
  /// Of the types and counts that it asks for. Unknown for none.
  Digest gres;
  Digest directory;
  Digest account;
  /// Of the inputs without their numbers and sizes, and then those, in an order that the shape fixes.
  Digest input_shape;
  std::vector<double> input_measures;

  bool operator==(const JobFeatures&) const = default;

  /// A log may not give the nodes.
  [[nodiscard]] bool has_size_of(const JobFeatures& other) const {
    return processors == other.processors && gres == other.gres &&
           (nodes == other.nodes || nodes == 0 || other.nodes == 0);
  }
};

/// Only a completed run gives a runtime. Timed-out and cancelled runs give lower bounds.
enum class Ending : std::uint8_t { completed, failed, timed_out, cancelled };

/// Where a traced run's time went, as a mean over its ranks.
struct TimeParts {
  Seconds compute{0};
  Seconds communication{0};
  Seconds io{0};

  bool operator==(const TimeParts&) const = default;
};

/// What watching a batch job added to the text of its script.
struct Sighting {
  /// As that text gives them. The job's own WorkId has the program that was seen.
  Digest series;
  Digest named_program;
  SeenFiles files;

  bool operator==(const Sighting&) const = default;
};

struct Outcome {
  /// Zero for a job imported from a log.
  JobId job{};
  JobFeatures features;
  /// Empty when unknown, or when the job spanned classes.
  std::optional<NodeClassId> node_class;
  Instant ended;
  Seconds elapsed{0};
  Ending ending = Ending::completed;
  std::optional<TimeParts> parts;
  /// What each source had said for the class that the job ran on, and the one answer made of them.
  std::vector<Prediction> predictions;
  std::optional<Prediction> answer;
  /// A file that it had read was written before it ended.
  bool input_was_edited = false;
  std::optional<Sighting> sighting;
  bool spanned_classes = false;

  bool operator==(const Outcome&) const = default;

  [[nodiscard]] Instant started() const { return ended - std::chrono::ceil<std::chrono::seconds>(elapsed); }
};

}  // namespace skelcast::core
