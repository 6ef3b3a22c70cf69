// What each binary brings into a process. The plugins and the tracer
// live in other people's processes, where a stray library or symbol can replace one of theirs.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test::linkage {
namespace {

using Names = std::set<std::string>;

struct Rule {
  /// A pattern for the libraries that it may name, beside libc and the loader, without `lib` and `.so`.
  std::string libraries;
  /// A pattern for the symbols that a shared object may export.
  std::string exports;
  bool needs_libc = true;
};

const std::string kRuntime = R"(stdc\+\+|gcc_s|m|fmt|zstd|sodium)";
const std::string kControl = kRuntime + "|z|spdlog|divsufsort|svm|hwloc|lmdb|munge|slurm";
const std::string kPluginNames = "plugin_(name|type|version)";

const std::map<std::string, Rule> kRules{
    {"bin/skelcast", {kControl + "|Zydis"}},
    {"bin/skelcastd", {kControl}},
    {"bin/skelcast-worker", {kRuntime + "|divsufsort|svm"}},
    {"bin/skelcast-replay", {kRuntime + "|divsufsort|Zydis"}},
    {"bin/skelcast-survey", {kRuntime + "|hwloc|mpi"}},
    {"bin/skelcast-courier", {kRuntime + "|Zydis"}},
    {"lib/skelcast/libskelcast-guard.so", {"m", "la_version|la_objopen"}},
    {"lib/skelcast/libskelcast-replay-openmpi.so", {kRuntime + "|divsufsort", "skelcast_start_world"}},
    {"lib/skelcast/libskelcast-replay-mpich.so", {kRuntime + "|divsufsort", "skelcast_start_world"}},
    {"lib/skelcast/libskelcast-preload.so", {"", "__asan_default_options", false}},
    {"lib/skelcast/openmpi/mca_hook_skelcast.so", {"", "mca_hook_skelcast_component", false}},
    {"lib/skelcast/libskelcast-tracer-openmpi.so", {"gcc_s|m|mpi", "skelcast_tracer_attach"}},
    {"lib/skelcast/libskelcast-tracer-mpich.so", {"gcc_s|m", "skelcast_tracer_await_init"}},
    {"lib/skelcast/libskelcast-mpich.so", {"", "", false}},
    {"lib/skelcast/libskelcast-hydra.so", {"", "execvp"}},
    {"lib/skelcast/spank_skelcast.so", {"", kPluginNames + "|spank_plugin_version|slurm_spank_[a-z_]+"}},
    {"lib/skelcast/job_submit_skelcast.so", {kRuntime, kPluginNames + "|init|fini|job_submit|job_modify"}},
    {"lib/skelcast/site_factor_skelcast.so", {kRuntime, kPluginNames + "|init|fini|site_factor_p_[a-z]+"}},
};

Names lines_of(const std::string& command) {
  std::istringstream lines{output_of("set -o pipefail; " + command)};
  Names names;
  for (std::string line; std::getline(lines, line);) names.insert(line);
  return names;
}

Names beyond(Names names, const std::string& pattern) {
  const std::regex allowed{pattern};
  std::erase_if(names, [&](const std::string& name) { return std::regex_match(name, allowed); });
  return names;
}

void check_all_match(const Names& names, const std::string& pattern) {
  const Names strays = beyond(names, pattern);
  CAPTURE(strays);
  CHECK(strays.empty());
}

Names built_binaries() {
  return lines_of(fmt::format("cd {} && find bin lib/skelcast -type f", shell_word(built_path("").string())));
}

std::string word_for(const std::string& binary) { return shell_word(built_path(binary).string()); }

}  // namespace

TEST_CASE("every binary is built and has a rule") {
  Names expected;
  for (const auto& [binary, rule] : kRules) expected.insert(binary);
  const std::string needs_slurm_source = ".*/site_factor_skelcast.so";
  CHECK(beyond(built_binaries(), needs_slurm_source) == beyond(expected, needs_slurm_source));
}

TEST_CASE("each binary links only the libraries that its job needs") {
  for (const std::string& binary : built_binaries()) {
    CAPTURE(binary);
    const Names libraries =
        lines_of("objdump -p " + word_for(binary) + " | awk '$1 == \"NEEDED\" { print $2 }'");
    CHECK(libraries.contains("libc.so.6") == kRules.at(binary).needs_libc);
    check_all_match(libraries,
                    fmt::format(R"((ld-linux.*|lib(c|{}))\.so[.0-9]*)", kRules.at(binary).libraries));
  }
}

TEST_CASE("each shared object exports only its entry points") {
  for (const std::string& binary : beyond(built_binaries(), "bin/.*")) {
    CAPTURE(binary);
    const Names symbols = lines_of("nm --dynamic --defined-only --format=just-symbols " + word_for(binary));
    CHECK(symbols.empty() == kRules.at(binary).exports.empty());
    check_all_match(symbols, kRules.at(binary).exports);
  }
}

TEST_CASE("the daemon, which is root, holds no code that interprets a script") {
  const auto interpreting_code_in = [](const std::string& binary) {
    // The linker leaves the names of some functions that it has dropped, but not as text.
    return lines_of("nm --demangle " + word_for(binary) +
                    " | awk '$2 ~ /^[tTW]$/ && $3 ~ /^skelcast::recognition::shell::/ { print $3 }'");
  };
  REQUIRE_FALSE(interpreting_code_in("bin/skelcast-worker").empty());
  const Names in_daemon = interpreting_code_in("bin/skelcastd");
  CAPTURE(in_daemon);
  CHECK(in_daemon.empty());
}

}  // namespace skelcast::test::linkage
