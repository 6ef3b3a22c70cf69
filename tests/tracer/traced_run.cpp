#include "tests/tracer/traced_run.hpp"

#include <catch2/catch.hpp>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include "tests/support/trace_files.hpp"

namespace skelcast::test {
namespace {

std::set<trace::Rank> members_named_by(const trace::RankTrace& rank, trace::CommunicatorId id) {
  for (const trace::Communicator& communicator : rank.communicators) {
    if (communicator.id == id) return {communicator.members.begin(), communicator.members.end()};
  }
  std::vector<trace::Rank> everyone(rank.header.ranks);
  std::iota(everyone.begin(), everyone.end(), 0);
  return {everyone.begin(), everyone.end()};
}

void check_messages(const trace::Trace& whole) {
  using Message = std::tuple<trace::CommunicatorId, trace::Rank, trace::Rank, int, std::uint64_t>;
  std::map<Message, std::uint64_t> sent;
  std::map<Message, std::uint64_t> received;
  for (const trace::RankTrace& rank : whole.ranks) {
    const trace::Rank own = rank.header.rank;
    for (const trace::Event& send : events_of(rank, trace::Operation::send)) {
      REQUIRE(sent.emplace(Message{send.communicator, own, send.peer, send.tag, send.sequence}, send.bytes)
                  .second);
    }
    for (const trace::Event& receive : events_of(rank, trace::Operation::receive)) {
      const Message message{receive.communicator, receive.peer, own, receive.tag, receive.sequence};
      REQUIRE(received.emplace(message, receive.bytes).second);
    }
  }
  CHECK(sent.size() == received.size());
  CHECK((sent == received));
}

void check_collectives(const trace::Trace& whole) {
  using Collective = std::tuple<trace::CommunicatorId, std::uint64_t, trace::Operation, trace::Rank>;
  std::map<Collective, std::set<trace::Rank>> expected;
  std::map<Collective, std::set<trace::Rank>> seen;
  for (const trace::RankTrace& rank : whole.ranks) {
    for (const trace::Event& event : rank.events) {
      if (!is_collective(event)) continue;
      const Collective collective{event.communicator, event.sequence, event.operation, event.peer};
      expected[collective] = members_named_by(rank, event.communicator);
      REQUIRE(seen[collective].insert(rank.header.rank).second);
    }
  }
  CHECK((seen == expected));
}

void check_timeline(const trace::RankTrace& rank) {
  std::set<trace::RequestId> open;
  trace::Time previous_end = rank.header.init_end;
  for (const trace::Event& event : rank.events) {
    REQUIRE(event.start - event.compute.wall == previous_end);
    previous_end = event.end;
    if (event.operation == trace::Operation::wait) {
      REQUIRE(open.erase(event.request) == 1);
    } else if (event.request != trace::RequestId::none) {
      REQUIRE(open.insert(event.request).second);
    }
  }
  CHECK(previous_end == rank.header.end);
  CHECK((rank.kept == std::vector<trace::TimeRange>{{rank.header.init_end, rank.header.end}}));
}

}  // namespace

std::string preload_path() { return built_path("lib/skelcast/libskelcast-preload.so"); }

std::string by_hand() { return "LD_PRELOAD=" + shell_word(preload_path()); }

std::string test_program(std::string_view name) {
  return shell_word((built_path("tests/tracer/programs") / name).string());
}

std::string scenario(std::string_view name, int ranks) { return Mpi{}.scenario(name, ranks); }

Finished Workspace::untraced(const std::string& command) const {
  return run("cd " + shell_word(directory.path().string()) + " && " + command);
}

Finished Workspace::traced(const std::string& command, const std::string& variables) const {
  if (mpi.abi == trace::MpiAbi::mpich)
    return untraced("export " + by_hand() + " SKELCAST_TRACE_DIR=$PWD/traces " + variables + " && " +
                    command);
  const std::string hook = shell_word(built_path("lib/skelcast/openmpi").string());
  return untraced("export OMPI_MCA_opal_mca_base_component_path=SYSTEM_DEFAULT:" + hook +
                  ":USER_DEFAULT SKELCAST_TRACE_DIR=$PWD/traces " + variables + " && " + command);
}

Finished Workspace::require_unchanged(const std::string& command, const std::string& variables) const {
  const Finished expected = untraced(command);
  Finished actual = traced(command, variables);
  REQUIRE(actual.err == expected.err);
  REQUIRE(actual.out == expected.out);
  REQUIRE(actual.status == expected.status);
  return actual;
}

trace::Trace Workspace::trace_of(const std::string& command, const std::string& variables) const {
  const Finished finished = traced(command, variables);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return only_launch();
}

std::vector<std::filesystem::path> Workspace::launches() const {
  return trace::list_launches(directory / "traces");
}

trace::Trace Workspace::only_launch() const {
  REQUIRE(launches().size() == 1);
  return trace::read_launch(launches().front());
}

std::vector<trace::Event> events_of(const trace::RankTrace& rank, trace::Operation operation) {
  std::vector<trace::Event> found;
  for (const trace::Event& event : rank.events) {
    if (event.operation == operation) found.push_back(event);
  }
  return found;
}

void check_that_ranks_agree(const trace::Trace& whole) {
  check_messages(whole);
  check_collectives(whole);
  for (const trace::RankTrace& rank : whole.ranks) check_timeline(rank);
}

}  // namespace skelcast::test
