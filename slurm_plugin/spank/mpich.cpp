#include "slurm_plugin/spank/mpich.hpp"

#include <unistd.h>

extern "C" {
#include <slurm/spank.h>
}

#include <cstring>

#include "core/mpich/programs.hpp"
#include "slurm_plugin/spank/bounded_text.hpp"
#include "slurm_plugin/spank/environment.hpp"

namespace skelcast::plugin {
namespace {

/// Slurm, or a plugin that runs after this one, would start another file of the same path, in a tree that
/// lacks ours.
bool may_enter_container(char** environment) {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    const bool is_plugin_option = std::strstr(*entry, "SLURM_SPANK_OPTION_") != nullptr;
    if (is_plugin_option &&
        (std::strstr(*entry, "container") != nullptr || std::strstr(*entry, "image") != nullptr))
      return true;
  }
  return value_in(environment, "SLURM_CONTAINER") != nullptr;
}

}  // namespace

void preload_if_mpich(spank_handle* spank, std::string_view directory) {
  int word_count = 0;
  char** words = nullptr;
  char** environment = nullptr;
  core::mpich::FilePath program;
  if (spank_get_item(spank, S_JOB_ARGV, &word_count, &words) != ESPANK_SUCCESS || word_count < 1 ||
      spank_get_item(spank, S_JOB_ENV, &environment) != ESPANK_SUCCESS || may_enter_container(environment) ||
      !core::mpich::find_program(words[0], value_in(environment, "PATH"), program)) {
    return;
  }
  const char* name = core::mpich::preload_for(program, value_in(environment, "LD_LIBRARY_PATH"));
  if (name == nullptr) return;

  BoundedText library;
  library << directory << name;
  BoundedText list;
  if (const char* others = value_in(environment, "LD_PRELOAD")) list << others << ":";
  list << library.view();
  // The loader would split the path at these, or expand it.
  if (!directory.starts_with('/') || std::strpbrk(library.c_str(), ": $") != nullptr) return;
  if (!library.overflowed() && !list.overflowed() && ::access(library.c_str(), R_OK) == 0)
    spank_setenv(spank, "LD_PRELOAD", list.c_str(), 1);
}

}  // namespace skelcast::plugin
