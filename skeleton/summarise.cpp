#include "skeleton/summarise.hpp"
#include "skeleton/markers.hpp"

namespace skelcast::skeleton {

core::SkeletonSummary summarise(const Skeleton& skeleton) {
  const RunIdentity& identity = skeleton.identity;
  core::SkeletonSummary summary;
  summary.program = identity.program;
  summary.may_need_avx = skeleton.may_need() != trace::InstructionSet::base;
  summary.uses_mpi = skeleton.uses_mpi;
  summary.uses_mpich = skeleton.mpi.abi == trace::MpiAbi::mpich;
  summary.ranks = static_cast<std::uint32_t>(skeleton.ranks);
  summary.nodes = static_cast<std::uint32_t>(skeleton.layout.hosts.size());
  summary.threads = identity.threads;
  summary.identity = core::digest_of(identity.program_digest)
                         .with(identity.input_digest)
                         .with(summary.ranks)
                         .with(summary.threads);
  summary.traced = skeleton.traced_time;
  summary.launch = std::max(skeleton.launch_time, skeleton.traced_time);
  summary.command = core::digest_of_command(identity.command, identity.arguments_hash);
  summary.inputs = identity.input_fingerprints;
  summary.markers = markers_of(skeleton.course);
  if (!skeleton.course.empty())
    summary.markers |= skeleton.uses_mpi ? core::bit_of(core::kEndOfMpi) : core::kWatchedMarkers;

  const auto of_a_rank = [&](core::Seconds total) { return total / skeleton.ranks; };
  summary.parts = {.compute = of_a_rank(skeleton.totals.compute_time),
                   .communication = of_a_rank(skeleton.totals.communication_time),
                   .io = of_a_rank(skeleton.totals.io_time)};
  for (const Window& window : skeleton.windows) summary.sampled += window.traced_duration;
  summary.has_reference = !skeleton.reference_replay.empty();
  for (const Warning& warning : skeleton.warnings) {
    summary.partial = summary.partial || warning.doubt == Doubt::partial_trace;
    summary.warnings.push_back(warning.text);
  }
  return summary;
}

}  // namespace skelcast::skeleton
