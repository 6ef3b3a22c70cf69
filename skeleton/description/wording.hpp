// How the text, JSON and HTML descriptions put a skeleton's facts into words.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::description {

/// Users' text with everything but printable ASCII replaced, so that it cannot drive a terminal.
[[nodiscard]] std::string plain(std::string_view text);

/// Such as "1.25 MiB".
[[nodiscard]] std::string size_in_words(double bytes);

/// Such as "340 us".
[[nodiscard]] std::string time_in_words(std::chrono::duration<double> time);

/// Such as "rank+1", "x-1,y+1" or "master". Empty when the call has no peer.
[[nodiscard]] std::string peer_in_words(const Pattern& pattern, const RelativePeer& peer);

/// The main facts, as labels and values.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> facts_of(const Skeleton& skeleton);

/// The folded program under a line of headings, at most `most_lines` of it.
[[nodiscard]] std::string program_listing(const Skeleton& skeleton, std::size_t most_lines);

/// Of the CPU time. Loops that walk through memory count as memory.
struct MixShares {
  double integer = 0;
  double vector = 0;
  double memory = 0;
};

[[nodiscard]] MixShares shares_by_kind(const trace::CodeMix& mix);

}  // namespace skelcast::skeleton::description
