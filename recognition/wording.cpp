// The words in which a recognition is shown to people.
#include "recognition/recognition.hpp"

namespace skelcast::recognition {

std::string_view describe(LeaveAlone reason) {
  switch (reason) {
    case LeaveAlone::rejected_by_sbatch:
      return "sbatch rejects a script with DOS line ends (CRLF), a byte-order mark or NUL bytes; save it as "
             "plain text with Unix line ends";
    case LeaveAlone::beyond_limits:
      return "the script is past a limit: 4 MiB, 100,000 words, 64 levels of nesting or 32 MiB once expanded";
    case LeaveAlone::heterogeneous:
      return "it is a heterogeneous job, whose components are scheduled together";
    case LeaveAlone::container:
      return "it runs in a container, which has its own libc and MPI";
    case LeaveAlone::bounded_by_signal:
      return "it runs until it is signalled, so its time limit decides its length";
    case LeaveAlone::bounded_by_clock:
      return "it is bounded by the clock, not by its work";
    case LeaveAlone::scheduled_by_user:
      return "its owner set --time-min or --nodelist";
    case LeaveAlone::opaque:
      return "it is a serial job whose script does not show what it runs";
  }
  return {};
}

std::string_view to_string(Action action) {
  switch (action) {
    case Action::predict:
      return "predict";
    case Action::predict_if_evidence:
      return "predict_if_evidence";
    case Action::learn_at_runtime:
      return "learn_at_runtime";
    case Action::observe:
      return "observe";
    case Action::observe_no_preload:
      return "observe_no_preload";
    case Action::none:
      return "none";
  }
  return {};
}

std::string_view to_string(InputKind kind) {
  switch (kind) {
    case InputKind::none:
      return "none";
    case InputKind::named:
      return "named";
    case InputKind::directory:
      return "directory";
    case InputKind::runtime:
      return "runtime";
  }
  return {};
}

}  // namespace skelcast::recognition
