// Folds each rank's calls and merges the ranks into one logical program.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "skeleton/folding/fold.hpp"
#include "skeleton/program/logical_program.hpp"
#include "skeleton/program/program_tree.hpp"

namespace skelcast::skeleton::program {

struct CallRecord {
  std::string_view name = kElidedCalls;  ///< Must outlive the builder.
  std::optional<Rank> peer{};
  std::uint64_t bytes = 0;
  std::chrono::nanoseconds compute_before{};
  std::chrono::nanoseconds duration{};
};

class ProgramBuilder {
 public:
  explicit ProgramBuilder(const Pattern& pattern);

  /// Ranks that make the same calls to the same relative peers are folded once.
  void add_rank(Rank rank, std::span<const CallRecord> calls);

  [[nodiscard]] LogicalProgram finish() &&;

 private:
  /// What makes two calls the same line of the program. Sizes and times do not.
  using CallKey = std::pair<std::string_view, RelativePeer>;

  /// Ranks with the same folded structure.
  struct Group {
    std::vector<Rank> ranks;
    std::vector<folding::Line> lines;
    std::vector<std::uint32_t> line_of_call;
    std::vector<Measures> measures;  ///< By line.
  };

  folding::Symbol symbol_of(Rank rank, const CallRecord& call);
  void write_statements(const std::vector<Node>& nodes, std::uint32_t depth, LogicalProgram& program) const;

  Pattern pattern_;
  std::map<CallKey, folding::Symbol> symbols_;
  std::vector<CallKey> keys_;  ///< By symbol.
  std::map<std::vector<folding::Symbol>, std::size_t> group_of_text_;
  std::vector<Group> groups_;
  std::uint64_t calls_ = 0;
  std::uint64_t kept_calls_ = 0;  ///< In the groups' texts.
};

}  // namespace skelcast::skeleton::program
