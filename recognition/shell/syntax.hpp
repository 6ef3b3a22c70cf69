// The syntax tree of a job script: as much of the shell's grammar as decides which programs start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace skelcast::recognition::shell {

inline constexpr std::size_t kMaxTokens = 100'000;
inline constexpr int kMaxNesting = 64;

/// The text is not a shell script that this reader understands.
struct SyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The script is too long or too deeply nested to read.
struct LimitExceeded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Counts one level of recursion for as long as it lives.
class NestingGuard {
 public:
  explicit NestingGuard(int& depth) : depth_(depth) {
    if (depth_ >= kMaxNesting) {
      throw LimitExceeded("it nests deeper than " + std::to_string(kMaxNesting) + " levels");
    }
    ++depth_;
  }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;
  ~NestingGuard() { --depth_; }

 private:
  int& depth_;
};

struct WordPart {
  enum class Kind : std::uint8_t { literal, variable, command, arithmetic };
  Kind kind = Kind::literal;
  bool quoted = false;
  /// The characters themselves, or the source between `${}`, `$()` or `$(())`.
  std::string text;
};
using Word = std::vector<WordPart>;

struct Redirect {
  enum class Kind : std::uint8_t { read, write, text, descriptor };
  Kind kind = Kind::descriptor;
  Word target;  ///< A file name, or the body of a here-document.
};

struct Assignment {
  std::string name;
  std::vector<Word> values;  ///< One, unless it is an array.
  bool array = false;
  bool append = false;
};

struct Command;
using Commands = std::vector<Command>;

struct Simple {
  std::vector<Assignment> assignments;
  std::vector<Word> words;
};

struct Arithmetic {
  std::string expression;
};

struct Group {
  Commands body;
  bool subshell = false;
};

struct Pipeline {
  Commands stages;
  bool negated = false;
};

/// `a && b || c`: link i + 1 runs when the status so far equals `needs_success[i]`.
struct Chain {
  Commands links;
  std::vector<bool> needs_success;
};

/// `elif` is an `If` inside `otherwise`.
struct If {
  Commands condition;
  Commands then;
  Commands otherwise;
};

struct CaseArm {
  std::vector<Word> patterns;
  Commands body;
};

struct Case {
  Word subject;
  std::vector<CaseArm> arms;
};

struct ForEach {
  std::string variable;
  std::vector<Word> items;
  Commands body;
};

/// Also `until` and `for ((;;))`.
struct While {
  Commands condition;
  Commands body;
  Commands step;
  bool until = false;
};

struct Function {
  std::string name;
  Commands body;
};

struct Command {
  std::variant<Simple, Arithmetic, Group, Pipeline, Chain, If, Case, ForEach, While, Function> node;
  std::vector<Redirect> redirects;
  bool background = false;
};

}  // namespace skelcast::recognition::shell
