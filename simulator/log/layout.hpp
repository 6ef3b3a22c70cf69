// How the lines of a table are cut into fields: at a separator, or under the dashes of sacct's rule.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::simulator::log {

using Row = std::vector<std::string>;

struct Layout {
  std::string separator = " ";
  bool quoted = false;
  /// Where each field of a fixed width begins, in bytes. Empty when separators cut the line.
  std::vector<std::size_t> starts{};

  /// The fields, trimmed.
  [[nodiscard]] Row split(std::string_view line) const;
};

/// The layouts that `header` may have, the most particular first.
[[nodiscard]] std::vector<Layout> possible_layouts(std::string_view header, std::string_view line_below);

/// `sacct --delimiter=,` quotes neither `n[1,3]` nor `cpu=4,node=1`. Puts such lists together again.
[[nodiscard]] Row with_lists_rejoined(const Row& pieces);

}  // namespace skelcast::simulator::log
