// Tells the runs of a table of measurements from the rows that only accompany them.
#pragma once

#include <string>
#include <vector>

#include "scaling/text_lines.hpp"

namespace skelcast::scaling {

using Cells = std::vector<std::string>;

struct TableRow {
  const TextLine* line;
  /// As many as the header has.
  Cells cells;
};

/// Removes totals at the end, sacct's steps of listed jobs, and jobs that did not complete.
/// Returns a note for each kind that there was.
[[nodiscard]] std::vector<std::string> keep_only_runs(const Cells& header, std::vector<TableRow>& rows);

}  // namespace skelcast::scaling
