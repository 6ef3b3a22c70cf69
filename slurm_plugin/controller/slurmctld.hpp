// What slurmctld exports to its plugins without declaring it in a public header, and the barrier that
// keeps exceptions out of Slurm's C code.
#pragma once

#include <slurm/slurm.h>
#include <sys/types.h>

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

#include "slurm/versions.hpp"

extern "C" {
extern slurm_conf_t slurm_conf;
extern char* default_part_name;

void slurm_info(const char* format, ...) __attribute__((format(printf, 1, 2)));
void slurm_error(const char* format, ...) __attribute__((format(printf, 1, 2)));

// Slurm frees what a plugin gives it, so that must come from Slurm's own allocator.
char* slurm_xstrdup(const char* text);
void* slurm_xrecalloc(void** allocation, std::size_t count, std::size_t size, bool clear, bool may_fail,
                      const char* file, int line, const char* function);
}

namespace skelcast::plugin {

/// Slurm leaves a string that was not given null.
[[nodiscard]] inline std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

inline void assign_slurm_string(char*& field, const std::string& value) {
  slurm_versions::free_strings(field);
  field = slurm_xstrdup(value.c_str());
}

/// Runs `work`. Whatever it throws is logged, and Slurm carries on as though there were no plugin.
template <class Work>
void behind_barrier(const char* doing, Work&& work) noexcept {
  try {
    work();
  } catch (const std::exception& failure) {
    slurm_error("skelcast: %s: %s", doing, failure.what());
  } catch (...) {
    slurm_error("skelcast: %s: unknown failure", doing);
  }
}

}  // namespace skelcast::plugin
