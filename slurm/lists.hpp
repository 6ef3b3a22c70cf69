// The two kinds of list in Slurm's records.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/hostlist.hpp"

namespace skelcast::slurm {

inline std::vector<std::string> comma_separated(std::string_view list) {
  std::vector<std::string> items;
  while (!list.empty()) {
    items.emplace_back(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(items.back().size() + 1, list.size()));
  }
  return items;
}

/// A hostlist that a user may have written. One odd list must not stop a pass, so it names no nodes.
inline std::vector<std::string> names_in(std::string_view hostlist) {
  try {
    return core::expand_hostlist(hostlist);
  } catch (const std::invalid_argument&) {
    return {};
  }
}

}  // namespace skelcast::slurm
