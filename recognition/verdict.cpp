#include "recognition/verdict.hpp"

#include <array>

#include "core/job/eligibility.hpp"

namespace skelcast::recognition {
namespace {

/// With no runs to go by, a job that asks for a signal may well get it.
core::Verdict is_never_signalled(core::JobRequest request) {
  request.time_limit = core::Seconds{1};
  return core::ends_by_itself(request, request.time_limit);
}

}  // namespace

Action action_for(const core::JobRequest& request) {
  if (request.script == core::ScriptLimit::rejected_by_sbatch) return Action::none;
  if (request.container || request.own_preload) return Action::observe_no_preload;
  return core::eligibility(request, {}).prioritise && is_never_signalled(request) ? Action::predict
                                                                                  : Action::observe;
}

std::string_view to_string(Action action) {
  constexpr std::array kNames{"predict", "observe", "observe_no_preload", "none"};
  return kNames.at(static_cast<std::size_t>(action));
}

std::string_view why_left_alone(core::JobRequest request) {
  // These limit what is done with a job, and are reported in fields of their own.
  request.gres.clear();
  request.array = false;
  if (request.script == core::ScriptLimit::open_ended || request.script == core::ScriptLimit::resumes)
    request.script = core::ScriptLimit::none;
  const core::Verdict promote = core::eligibility(request, {}).promote;
  return promote ? is_never_signalled(request).objection : promote.objection;
}

}  // namespace skelcast::recognition
