// Splits a job's inputs into their shape, and the numbers that a scaling model may depend on.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "core/digest.hpp"
#include "core/job/outcome.hpp"

namespace skelcast::recognition {

class InputShape {
 public:
  /// `named`: the script or another input names the file, which makes its numbers likelier to matter.
  void add_text(std::string_view name, std::string_view text, bool named);
  void add_opaque(std::string_view name, std::size_t size, bool named);

  [[nodiscard]] const core::Digest& digest() const { return digest_; }
  /// In order of position. When there are too many, the likeliest sizes and counts keep their place, and
  /// `rest` is the sum of the others.
  [[nodiscard]] std::vector<core::Parameter> measures() &&;

 private:
  struct Measure {
    /// The lowest are kept. It follows from the shape alone, so equal shapes keep the same positions.
    std::size_t rank = 0;
    std::size_t position = 0;
    bool is_size = false;
    double value = 0;

    bool operator<(const Measure& other) const {
      return std::pair(rank, position) < std::pair(other.rank, other.position);
    }
  };

  void add_statement(std::string_view statement, bool named, bool secret);
  void add(std::size_t rank, bool is_size, double value);

  core::Digest digest_;
  std::vector<Measure> best_;  ///< A heap, with the first to be given up on top.
  std::size_t count_ = 0;
  double rest_ = 0;
};

}  // namespace skelcast::recognition
