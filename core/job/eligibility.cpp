#include "core/job/eligibility.hpp"

#include <algorithm>
#include <initializer_list>

#include "core/hostlist.hpp"

namespace skelcast::core {
namespace {

constexpr std::string_view kSignalled = "it runs until it is signalled, so its time limit decides its length";
constexpr std::string_view kContainer = "it runs in a container, which has its own libc and MPI";
constexpr std::string_view kHeterogeneous =
    "it is a heterogeneous job, whose components are scheduled together";
constexpr std::string_view kNoScript = "it comes from srun or salloc, so its inputs cannot be checked";

struct Rule {
  bool applies;
  std::string_view objection;
};

/// The objection of what comes `before`, or else of the first rule that applies.
Verdict unless(Verdict before, std::initializer_list<Rule> rules) {
  const auto* rule = std::ranges::find_if(rules, &Rule::applies);
  return before && rule != rules.end() ? Verdict{rule->objection} : before;
}

bool admits_all(const std::vector<std::string>& scope, const std::vector<std::string>& excluded,
                const std::string& list) {
  if (scope.empty() && excluded.empty()) return true;
  const std::vector<std::string> asked = comma_separated(list);
  return asked.empty() ? scope.empty() : std::ranges::all_of(asked, [&](const std::string& name) {
    return admits(scope, excluded, name);
  });
}

bool is_in_scope(const JobRequest& request, const Settings& settings) {
  return admits(settings.accounts, settings.exclude_accounts, request.account) &&
         admits(settings.users, settings.exclude_users, request.user_name) &&
         admits_all(settings.partitions, settings.exclude_partitions, request.partitions) &&
         admits_all(settings.qos, settings.exclude_qos, request.qos);
}

}  // namespace

Eligibility eligibility(const JobRequest& job, const Settings& settings) {
  using enum ScriptLimit;
  Eligibility may;
  may.watch = unless({}, {{settings.mode == Mode::off, "Skelcast is off"},
                          {job.user_name == settings.probe_user, "it is one of Skelcast's own"},
                          {job.opted_out, "its owner opted out"},
                          {!is_in_scope(job, settings), "it is outside the scope that the site has set"},
                          {job.unseen, "it was submitted while skelcastd was not running"}});
  may.measure =
      unless(may.watch, {{!settings.tracing, "the site has turned tracing off"},
                         {job.heterogeneous, kHeterogeneous},
                         {!job.gres.empty(), "it asks for GRES, of which a skeleton knows nothing"}});
  may.trace = unless(may.measure,
                     {{job.container, kContainer},
                      {job.own_preload, "it has a preload of its own"},
                      {!job.batch, "it comes from srun or salloc, so no script shows what it will start"}});
  may.predict =
      unless(may.watch, {{job.script == bounded_by_signal, kSignalled},
                         {job.script == bounded_by_clock, "it is bounded by the clock, not by its work"},
                         {job.script == resumes, "it carries on from a checkpoint"}});
  may.prioritise =
      unless(may.predict, {{job.heterogeneous, kHeterogeneous},
                           {job.has_time_min || job.prefers_features || !job.required_nodes.empty(),
                            "its owner set --time-min, --nodelist or --prefer"}});
  const Verdict narrow = unless(
      may.prioritise,
      {{job.script == rejected_by_sbatch,
        "sbatch rejects a script with DOS line ends (CRLF), a byte-order mark or NUL bytes; save it as plain "
        "text with Unix line ends"},
       {job.script == too_large,
        "the script is past a limit: 4 MiB, 100,000 words, 64 levels of nesting or 32 MiB once expanded"},
       {job.script == opaque, "it is a serial job whose script does not show what it runs"},
       {job.script == open_ended, "it repeats its launches an unknown number of times"},
       {!job.batch, kNoScript},
       {job.array, "Slurm updates the tasks of an array together, so they cannot be placed one by one"},
       {job.from_scrontab, "Slurm lets nobody update a scrontab job"},
       {!job.gres.empty() || job.has_layout_demands || !job.reservation.empty(),
        "only Slurm can tell which nodes meet its demands for GRES, a layout or a reservation"}});
  may.place = unless(narrow, {{!settings.placement, "the site has turned placement off"}});
  may.promote = unless(
      narrow, {{!settings.promotion, "the site has turned promotion off"}, {job.container, kContainer}});
  return may;
}

Verdict ends_by_itself(const JobRequest& request, Seconds runtime) {
  const bool may_be_signalled = request.signalled && request.time_limit > Seconds{0};
  return unless({}, {{may_be_signalled && runtime >= request.time_limit / 2, kSignalled}});
}

}  // namespace skelcast::core
