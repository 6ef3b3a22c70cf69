// Evaluates a job's --constraint against a node's features.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace skelcast::scheduling {

/// Understands names, `&`, `,`, `|` and parentheses. Returns nothing for an expression that cannot be
/// decided node by node (counts, brackets) or whose meaning depends on Slurm's release (`&` and `|`
/// mixed without parentheses): such a job is not narrowed.
[[nodiscard]] std::optional<bool> satisfies(std::span<const std::string> features,
                                            std::string_view constraint);

}  // namespace skelcast::scheduling
