// The layers of the source tree, as docs/architecture.md gives them.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <map>
#include <regex>
#include <sstream>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test::folders {
namespace {

/// Beside itself and core.
const std::map<std::string, std::string> kMayInclude{
    {"core", ""},
    {"slurm", "src/"},  // src/ is Slurm's own source tree.
    {"slurm_plugin", "slurm/versions.hpp|src/"},
    {"trace", ""},
    {"tracer", "trace/"},
    {"skeleton", "trace/"},
    {"replayer", "skeleton/|trace/"},
    {"clustering", ""},
    {"recognition", ""},
    {"scaling", ""},
    {"estimator", "skeleton/|trace/|scaling/"},
    {"scheduling", ""},
    {"simulator", "estimator/|scheduling/"},
    {"skeleton_cache", ""},
    {"rpc", ""},
    {"worker", "trace/|skeleton/|recognition/|estimator/"},
    {"daemon", "slurm/|clustering/|recognition/|estimator/|scheduling/|skeleton_cache/|rpc/|worker/"},
    {"cli",
     "slurm/|trace/|tracer/watcher/|skeleton/|clustering/|recognition/|scaling/|estimator/|simulator/"
     "|skeleton_cache/|rpc/"},
};

std::vector<std::string> lines_of(const std::string& command) {
  std::istringstream printed{output_of("cd " + shell_word(source_path("").string()) + " && " + command)};
  std::vector<std::string> lines;
  for (std::string line; std::getline(printed, line);) lines.push_back(line);
  return lines;
}

}  // namespace

TEST_CASE("each folder includes only those that it may use") {
  for (const std::string& folder : lines_of("dirname */CMakeLists.txt | grep -vxE 'tests|bench'")) {
    const std::string& others = kMayInclude.at(folder);
    const std::regex allowed{fmt::format("(core/|{}/{}{}).*", folder, others.empty() ? "" : "|", others)};
    for (const std::string& header : lines_of(R"(grep -rhoP '^#include "\K[^"]+/[^"]+' )" + folder)) {
      CAPTURE(folder, header);
      CHECK(std::regex_match(header, allowed));
    }
  }
}

TEST_CASE("only slurm/ and the plugins include Slurm's headers") {
  std::string folders;
  for (const auto& [folder, others] : kMayInclude) folders += " " + folder;
  CHECK(lines_of("grep -rl '^#include <slurm/'" + folders + " | cut -d/ -f1 | sort -u") ==
        std::vector<std::string>{"slurm", "slurm_plugin"});
}

}  // namespace skelcast::test::folders
