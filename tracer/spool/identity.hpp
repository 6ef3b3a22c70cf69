// Works out what this process is running, so that the same work can be recognised when it runs again.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

class Identifier {
 public:
  /// Notes what the program may soon change, and touches no file. A file that was modified after `started`
  /// is an output. Only one rank need look at the files that the arguments name.
  Identifier(Time started, bool examines_arguments);

  /// Reads the ends of each file once.
  [[nodiscard]] trace::RunIdentity identify(const std::vector<std::string>& paths_read);

 private:
  [[nodiscard]] trace::RunIdentity identify_program();
  [[nodiscard]] std::optional<trace::InputFile> as_input(const std::filesystem::path& path);

  Time started_;
  bool examines_arguments_;
  std::filesystem::path directory_;
  std::vector<std::string> words_;
  std::string build_id_;
  std::optional<trace::RunIdentity> program_;
  std::map<std::filesystem::path, trace::InputFile> fingerprints_;
};

}  // namespace skelcast::tracer
