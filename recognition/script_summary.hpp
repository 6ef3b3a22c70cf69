// Sorts a script's commands into those that make up its work and those that do not, and digests the former.
#pragma once

#include "recognition/directives.hpp"
#include "recognition/recognition.hpp"
#include "recognition/shell/walk.hpp"

namespace skelcast::recognition {

/// What a script shows that bears on whether to act on its job.
struct ScriptTraits {
  bool launches = false;     ///< It starts something through a parallel launcher.
  bool hidden_work = false;  ///< Its work may be in another script, or in a program that it does not name.
  bool only_chores = false;  ///< It runs no program: it copies, packs or prints.
  bool uses_submission = false;
  bool heterogeneous = false;
  bool container = false;
  bool names_image = false;
  bool own_preload = false;
  bool bounded_by_clock = false;
  bool traps_warning = false;
  bool requeues_on_signal = false;
  bool resumes = false;
  bool repeats_unknown = false;
};

struct ScriptSummary {
  /// Without its verdict, and with digests that cover the script alone.
  Recognition recognition;
  ScriptTraits traits;
};

[[nodiscard]] ScriptSummary summarise_script(const shell::Walk& walk, const Directives& directives);

}  // namespace skelcast::recognition
