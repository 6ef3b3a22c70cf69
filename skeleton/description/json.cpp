// The description for scripts.
#include <nlohmann/json.hpp>

#include "skeleton/describe.hpp"
#include "skeleton/description/wording.hpp"

namespace skelcast::skeleton {
namespace {

using Json = nlohmann::ordered_json;

double as_seconds(std::chrono::duration<double> time) { return time.count(); }

Json totals_as_json(const Totals& totals) {
  return {{"compute_seconds", as_seconds(totals.compute_time)},
          {"cpu_seconds", as_seconds(totals.cpu_time)},
          {"communication_seconds", as_seconds(totals.communication_time)},
          {"io_seconds", as_seconds(totals.io_time)},
          {"messages", totals.messages},
          {"message_bytes", totals.message_bytes},
          {"collectives", totals.collectives},
          {"collective_bytes", totals.collective_bytes},
          {"read_bytes", totals.read_bytes},
          {"written_bytes", totals.written_bytes},
          {"syncs", totals.syncs}};
}

Json mix_as_json(const trace::CodeMix& mix) {
  if (mix.empty()) return nullptr;
  const description::MixShares shares = description::shares_by_kind(mix);
  return {{"integer", shares.integer},  {"vector", shares.vector},
          {"memory", shares.memory},    {"branches", mix.branch_wait_share + mix.code_wait_share},
          {"system", mix.system_share}, {"unknown", mix.unknown_share()},
          {"samples", mix.samples},     {"needs", trace::name_of(mix.needs)}};
}

Json windows_as_json(const Skeleton& skeleton) {
  Json windows = Json::array();
  for (const Window& window : skeleton.windows) {
    std::size_t operations = 0;
    for (const std::vector<Operation>& of_rank : window.operations) operations += of_rank.size();
    windows.push_back({{"start_seconds", as_seconds(window.traced_start)},
                       {"seconds", as_seconds(window.traced_duration)},
                       {"weight", window.weight},
                       {"stratum", window.stratum},
                       {"operations", operations}});
  }
  return windows;
}

Json program_as_json(const Skeleton& skeleton) {
  Json statements = Json::array();
  for (const Statement& statement : skeleton.program.statements) {
    Json line{{"depth", statement.depth},
              {"ranks", to_string(skeleton.program.rank_sets[statement.rank_set])}};
    if (statement.is_loop()) {
      line["trips"] = {statement.fewest_trips, statement.most_trips};
    } else {
      line["call"] = statement.call;
      line["bytes"] = {statement.fewest_bytes, statement.most_bytes};
      line["compute_seconds"] = as_seconds(statement.mean_compute_before);
    }
    if (statement.peer.kind != RelativePeer::Kind::none) {
      line["peer"] = description::peer_in_words(skeleton.pattern, statement.peer);
    }
    statements.push_back(std::move(line));
  }
  return statements;
}

}  // namespace

std::string describe_as_json(const Skeleton& skeleton) {
  Json warnings = Json::array();
  for (const Warning& warning : skeleton.warnings) warnings.push_back(warning.text);
  const Json document{{"program", skeleton.identity.program},
                      {"ranks", skeleton.ranks},
                      {"threads", skeleton.identity.threads},
                      {"hosts", skeleton.layout.hosts},
                      {"mpi_abi", skeleton.uses_mpi ? name_of(skeleton.mpi.abi) : "none"},
                      {"uses_mpi", skeleton.uses_mpi},
                      {"computing", mix_as_json(skeleton.mix)},
                      {"mpi_library", skeleton.mpi.library},
                      {"mpi_settings", skeleton.mpi.settings},
                      {"traced_seconds", as_seconds(skeleton.traced_time)},
                      {"launch_seconds", as_seconds(skeleton.launch_time)},
                      {"pattern", name_of(skeleton.pattern.kind)},
                      {"grid", skeleton.pattern.extents},
                      {"periodic", skeleton.pattern.periodic},
                      {"has_reference", !skeleton.reference_replay.empty()},
                      {"warnings", warnings},
                      {"calls", skeleton.totals.calls},
                      {"totals", totals_as_json(skeleton.totals)},
                      {"windows", windows_as_json(skeleton)},
                      {"folded", program_as_json(skeleton)}};
  return document.dump(2, ' ', true, Json::error_handler_t::replace);
}

}  // namespace skelcast::skeleton
