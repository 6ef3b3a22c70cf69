// The trial of `skelcast doctor`. It is started by one request and followed by others, so that no thread of
// the service waits for Slurm.
#include <array>

#include "daemon/service/operations.hpp"

namespace skelcast::daemon::service {
namespace {

Json trial_document(const TrialOutcome& outcome) {
  constexpr std::array kStates{"not_run", "under_way", "passed", "refused", "failed"};
  return {{"state", kStates.at(static_cast<std::size_t>(outcome.state))}, {"detail", outcome.detail}};
}

}  // namespace

Reply show_trial(const Context& context, const Request& /*request*/) {
  const TrialReport report = context.control.trial();
  return {{{"survey", trial_document(report.survey)}, {"probe", trial_document(report.probe)}}};
}

Reply start_trial(const Context& context, const Request& request) {
  constexpr std::uint32_t kMaxRanks = 8;
  const auto ranks = request.required<std::uint32_t>("ranks");
  if (ranks == 0 || ranks > kMaxRanks || request.attachment.empty())
    throw rpc::Refusal(fmt::format("a trial needs a skeleton of 1 to {} ranks", kMaxRanks));
  context.control.start_trial(std::string{request.attachment}, ranks);
  return show_trial(context, request);
}

}  // namespace skelcast::daemon::service
