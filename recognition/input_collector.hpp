// Gathers the paths that a job reads, in the order of its commands, leaving out those that it writes itself.
#pragma once

#include <set>
#include <span>
#include <string>

#include "recognition/arguments.hpp"
#include "recognition/recognition.hpp"
#include "recognition/shell/invocation.hpp"

namespace skelcast::recognition {

class InputCollector {
 public:
  explicit InputCollector(std::string work_dir) : work_dir_(std::move(work_dir)) {}

  void add_program(const ProgramArguments& arguments, const shell::Invocation& invocation,
                   const shell::Value& directory);
  /// A command such as `cp` or `sed` that prepares the input of a later program.
  void add_staging(std::span<const shell::Value> words, const shell::Invocation& invocation);
  /// Any word of a here-document, a pipe or a setting may name a file.
  void add_words_of(std::string_view text, const shell::Value& directory);
  /// An empty `path` stands for an image that cannot be checked.
  void add_image(const shell::Value& path, const shell::Value& directory);
  void add_sourced(const shell::Value& path, const shell::Value& directory);
  void add_written(const shell::Value& path, const shell::Value& directory);

  [[nodiscard]] const InputPaths& paths() const { return paths_; }

 private:
  void add(std::vector<std::string>& list, const shell::Value& path);
  void raise_kind(InputKind kind);

  std::string work_dir_;
  InputPaths paths_;
  std::set<std::string> written_;
};

}  // namespace skelcast::recognition
