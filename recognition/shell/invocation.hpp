// One command that a script may start, with its words expanded.
#pragma once

#include <string_view>
#include <vector>

#include "recognition/shell/value.hpp"

namespace skelcast::recognition::shell {

/// Where in the script's flow a command stands.
struct Setting {
  std::vector<Value> reads;   ///< Files redirected to its input.
  std::vector<Value> writes;  ///< Files that its output is redirected to.
  Value fed;                  ///< A here-document, or the command that pipes into it.
  Value guard;                ///< The conditions that decide whether it runs; empty when it always does.
  bool repeats_unknown = false;
  bool in_trap = false;
  int background = 0;     ///< Which `&` it runs under, counted from 1.
  int substitutions = 0;  ///< How many `$(...)` it is inside.
};

struct Invocation {
  std::vector<Value> words;        ///< Never empty.
  std::vector<Value> environment;  ///< The `NAME=value` words before it.
  Value directory;
  Setting setting;

  [[nodiscard]] std::string_view name() const { return base_name(words.front().text); }
};

}  // namespace skelcast::recognition::shell
