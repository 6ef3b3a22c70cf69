#include "recognition/shell/parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "recognition/shell/tokens.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition::shell {
namespace {

constexpr std::array<std::string_view, 11> kListClosers = {"then", "elif", "else", "fi", "do", "done",
                                                           "esac", "}",    ")",    ";;", ";&"};

template <typename Node>
Command command_of(Node node) {
  Command command;
  command.node = std::move(node);
  return command;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(tokenise(source)) {}

  Commands script() {
    Commands commands = list();
    if (current().kind != Token::Kind::end)
      throw SyntaxError("'" + std::string(symbol()) + "' closes nothing");
    return commands;
  }

 private:
  Token& current() { return tokens_[next_]; }

  /// The operator or possible keyword `ahead` tokens on.
  [[nodiscard]] std::string_view symbol(std::size_t ahead = 0) const {
    const Token& token = tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    if (token.kind == Token::Kind::word) return bare_text(token.word);
    if (token.kind != Token::Kind::control) return {};
    return token.text == ";;&" ? ";&" : std::string_view(token.text);
  }

  bool accept(std::string_view expected) {
    if (symbol() != expected) return false;
    ++next_;
    return true;
  }

  void expect(std::string_view expected) {
    if (!accept(expected)) throw SyntaxError("'" + std::string(expected) + "' is missing");
  }

  void skip_newlines() {
    while (symbol() == "\n") ++next_;
  }

  void skip_separators() {
    while (symbol() == "\n" || symbol() == ";" || symbol() == "&") ++next_;
  }

  Word word() {
    if (current().kind != Token::Kind::word) throw SyntaxError("a word is missing");
    return std::move(tokens_[next_++].word);
  }

  Commands list() {
    Commands commands;
    for (skip_separators(); current().kind != Token::Kind::end; skip_separators()) {
      if (std::ranges::find(kListClosers, symbol()) != kListClosers.end()) break;
      commands.push_back(chain());
      commands.back().background = symbol() == "&";
    }
    return commands;
  }

  Commands list_until(std::string_view closer) {
    Commands commands = list();
    expect(closer);
    return commands;
  }

  Command chain() {
    Chain chain;
    chain.links.push_back(pipeline());
    while (symbol() == "&&" || symbol() == "||") {
      chain.needs_success.push_back(symbol() == "&&");
      ++next_;
      skip_newlines();
      chain.links.push_back(pipeline());
    }
    return chain.links.size() == 1 ? std::move(chain.links.front()) : command_of(std::move(chain));
  }

  Command pipeline() {
    Pipeline pipeline;
    pipeline.negated = accept("!");
    if (accept("time")) accept("-p");
    pipeline.stages.push_back(command());
    while (accept("|") || accept("|&")) {
      skip_newlines();
      pipeline.stages.push_back(command());
    }
    if (pipeline.stages.size() == 1 && !pipeline.negated) return std::move(pipeline.stages.front());
    return command_of(std::move(pipeline));
  }

  Command command() {
    const NestingGuard guard(depth_);
    std::optional<Command> result = compound();
    if (!result) return simple();
    while (current().kind == Token::Kind::redirect) result->redirects.push_back(redirect());
    return std::move(*result);
  }

  std::optional<Command> compound() {
    if (current().kind == Token::Kind::arithmetic) return command_of(Arithmetic{tokens_[next_++].text});
    if (accept("(")) return command_of(Group{list_until(")"), true});
    if (accept("{")) return command_of(Group{list_until("}"), false});
    if (accept("if")) return conditional();
    if (accept("case")) return selection();
    if (accept("while")) return loop(false);
    if (accept("until")) return loop(true);
    if (accept("for")) return current().kind == Token::Kind::arithmetic ? counted_loop() : for_each();
    const bool defines = symbol(1) == "(" && symbol(2) == ")" && !as_assignment(current().word);
    if (defines || accept("function")) return function();
    return std::nullopt;
  }

  Redirect redirect() {
    Token& token = tokens_[next_++];
    return {token.direction, std::move(token.word)};
  }

  Command simple() {
    const std::size_t first = next_;
    Simple simple;
    std::vector<Redirect> redirects;
    while (current().kind == Token::Kind::word || current().kind == Token::Kind::redirect) {
      if (current().kind == Token::Kind::redirect) {
        redirects.push_back(redirect());
        continue;
      }
      std::optional<Assignment> assignment = as_assignment(current().word);
      // An array may also follow `declare` or `local`.
      if (assignment && (simple.words.empty() || symbol(1) == "(")) {
        ++next_;
        if (accept("(")) read_array(*assignment);
        simple.assignments.push_back(std::move(*assignment));
      } else {
        simple.words.push_back(word());
      }
    }
    if (next_ == first) throw SyntaxError("a command is missing");
    Command result = command_of(std::move(simple));
    result.redirects = std::move(redirects);
    return result;
  }

  void read_array(Assignment& assignment) {
    assignment.array = true;
    assignment.values.clear();
    for (skip_newlines(); !accept(")"); skip_newlines()) assignment.values.push_back(word());
  }

  Command conditional() {
    const NestingGuard guard(depth_);
    If branch;
    branch.condition = list_until("then");
    branch.then = list();
    if (accept("elif")) {
      branch.otherwise.push_back(conditional());
    } else if (accept("else")) {
      branch.otherwise = list_until("fi");
    } else {
      expect("fi");
    }
    return command_of(std::move(branch));
  }

  Command selection() {
    Case selection;
    selection.subject = word();
    skip_newlines();
    expect("in");
    for (skip_newlines(); !accept("esac"); skip_newlines()) {
      CaseArm& arm = selection.arms.emplace_back();
      accept("(");
      arm.patterns.push_back(word());
      while (accept("|")) arm.patterns.push_back(word());
      expect(")");
      arm.body = list();
      if (!accept(";;")) accept(";&");
    }
    return command_of(std::move(selection));
  }

  Commands loop_body() {
    skip_separators();
    if (accept("{")) return list_until("}");
    expect("do");
    return list_until("done");
  }

  Command loop(bool until) {
    While loop;
    loop.until = until;
    loop.condition = list();
    loop.body = loop_body();
    return command_of(std::move(loop));
  }

  Command counted_loop() {
    const std::string header = tokens_[next_++].text;
    const std::size_t first = header.find(';');
    const std::size_t last = header.rfind(';');
    if (first == last) throw SyntaxError("a for (( )) needs three expressions");
    While loop;
    loop.condition.push_back(command_of(Arithmetic{header.substr(first + 1, last - first - 1)}));
    loop.step.push_back(command_of(Arithmetic{header.substr(last + 1)}));
    loop.body = loop_body();
    Group group;
    group.body.push_back(command_of(Arithmetic{header.substr(0, first)}));
    group.body.push_back(command_of(std::move(loop)));
    return command_of(std::move(group));
  }

  Command for_each() {
    ForEach loop;
    loop.variable = bare_text(word());
    skip_newlines();
    if (accept("in")) {
      while (current().kind == Token::Kind::word) loop.items.push_back(word());
    } else {
      loop.items.push_back({{WordPart::Kind::variable, true, "@"}});
    }
    loop.body = loop_body();
    return command_of(std::move(loop));
  }

  Command function() {
    Function function;
    function.name = bare_text(word());
    if (symbol(1) == ")" && accept("(")) expect(")");
    skip_newlines();
    function.body.push_back(command());
    return command_of(std::move(function));
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Commands parse(std::string_view source) { return Parser(source).script(); }

}  // namespace skelcast::recognition::shell
