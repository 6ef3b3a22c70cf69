// The state behind walk(). Control flow is in walk.cpp, simple commands and builtins in builtins.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>

#include "recognition/shell/expansion.hpp"
#include "recognition/shell/walk.hpp"

namespace skelcast::recognition::shell {

class Walker {
 public:
  Walker(Variables known, bool bare_submission);
  [[nodiscard]] Walk run(std::string_view script);

 private:
  /// How a command ends.
  struct Status {
    std::optional<bool> success = true;  ///< Nothing when only the running job can tell.
    bool asked = false;                  ///< A test, as against work that is expected to succeed.
    Value condition;
  };
  enum class Flow : std::uint8_t { onward, next_iteration, leave_loop, leave_function, leave_script };

  Status visit(const Commands& commands);
  Status visit(const Command& command);
  Status visit_node(const Simple& simple);
  Status visit_node(const Arithmetic& arithmetic);
  Status visit_node(const Group& group);
  Status visit_node(const Pipeline& pipeline);
  Status visit_node(const Chain& chain);
  Status visit_node(const If& branch);
  Status visit_node(const Case& selection);
  Status visit_node(const ForEach& loop);
  Status visit_node(const While& loop);
  Status visit_node(const Function& function);

  void redirect(const std::vector<Redirect>& redirects);
  void in_subshell(const std::function<void()>& body);
  /// Takes every way once, under `condition`, and merges the variables that they leave.
  void take_all(const Value& condition, std::span<const std::function<void()>> ways);
  void take_perhaps(const Value& condition, const std::function<void()>& way);
  /// Returns false when the loop ends.
  bool iterate(const Commands& body);
  void visit_text(std::string_view source);
  Value substitute(std::string_view source);

  void assign(const Assignment& assignment);
  void assign(const std::string& name, Values values);
  /// Lists the variable if it is exported and has changed, whichever builtin changed it.
  void record_export(const std::string& name);
  void export_assignments(const Simple& simple);
  void declare(const Simple& simple);
  void call(const Commands& body, Values words);
  bool run_builtin(const Values& words);
  void change_directory(const Values& words);
  void read_into_variables(const Values& words);
  bool run_inline_shell(const Simple& simple, const Values& words);
  void record(Values words, Values environment = {});

  Variables variables_;
  Budget budget_;
  Expander expander_;
  std::list<Commands> parsed_;  ///< Keeps alive the bodies that `functions_` points into.
  std::map<std::string, const Commands*, std::less<>> functions_;
  /// With the value that was last listed.
  std::map<std::string, std::optional<Value>> exported_;
  std::map<std::string, Value> unexported_;
  bool exports_all_ = false;
  int background_jobs_ = 0;
  std::vector<std::string> trap_handlers_;
  Values directory_stack_;
  Values prefix_;  ///< The words before `bash -c`, while its text is followed.
  Setting setting_;
  Flow flow_ = Flow::onward;
  std::vector<Invocation> invocations_;
};

}  // namespace skelcast::recognition::shell
