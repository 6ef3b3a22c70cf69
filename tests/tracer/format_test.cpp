// The trace on disk: what is written is read back, and what is damaged is refused by name.
#include <rapidcheck.h>
#include <zstd.h>

#include <catch2/catch.hpp>
#include <random>

#include "core/files.hpp"
#include "core/format_error.hpp"
#include "core/stored_format.hpp"
#include "skeleton/build.hpp"
#include "tests/support/trace_files.hpp"
#include "tests/tracer/traced_run.hpp"
#include "trace/layout.hpp"
#include "trace/requests.hpp"
#include "trace/trace_generated.h"

namespace skelcast::test {
namespace {

trace::Event random_event(std::mt19937& random, trace::Time after) {
  const auto span = [&random] { return trace::Duration{random()}; };
  trace::Event event;
  event.operation = random() % 2 == 0 ? trace::Operation::alltoall : trace::Operation::file_write;
  event.synchronous = random() % 2 == 0;
  event.varying = random() % 2 == 0;
  event.same_call = random() % 2 == 0;
  if (random() % 2 == 0)
    event.compute = {span(), span(), span(), random(), random(), {random(), random(), random(), random()}};
  event.start = after + span();
  event.end = event.start + span();
  event.communicator = trace::CommunicatorId{77};
  event.peer = static_cast<trace::Rank>(random() % 2);
  event.tag = static_cast<std::int32_t>(random());
  event.sequence = random();
  event.bytes = random();
  event.shares.resize(random() % 3, {1, random(), random()});
  if (random() % 2 == 0) {
    event.file = {
        trace::FileId{random()}, trace::FileInterface::mpi_collective, true, random(), random(), random()};
  }
  return event;
}

trace::RankTrace random_rank(std::uint32_t seed, std::size_t events) {
  std::mt19937 random{seed};
  const auto span = [&random] { return trace::Duration{random()}; };
  const auto time = [&span] { return trace::Time{span()}; };
  const trace::Activity activity{random(), random(), random(), random(), random(), span(), span()};

  trace::RankTrace rank;
  rank.header = {{"lmp", "./lmp", "ab12", 3, random(), {{random(), random()}}},
                 0,
                 2,
                 4,
                 "n01",
                 time(),
                 time(),
                 time(),
                 time(),
                 span(),
                 trace::CounterSource::papi,
                 {seed % 2 == 0, seed % 3 == 0, seed % 5 == 0}};
  rank.totals = {{{"MPI_Send", random()}},
                 {{"MPI_Put", random()}},
                 random(),
                 span(),
                 span(),
                 {{time(), span(), random()}},
                 random(),
                 activity,
                 {span(), {activity, {}}},
                 {{trace::Operation::scan, 9, random(), random(), span()}}};
  rank.communicators = {{trace::CommunicatorId{77}, {1, 0}}};
  rank.kept = {{trace::Time{}, time()}};
  rank.heavy_examples = {random_event(random, {})};
  for (trace::Time now; rank.events.size() < events; now = rank.events.back().end) {
    rank.events.push_back(random_event(random, now));
  }
  return rank;
}

std::string file_of(const trace::RankTrace& rank) {
  const TemporaryDirectory launch;
  trace::write_rank(launch.path(), rank);
  return core::read_file(launch / trace::rank_file_name(rank.header.rank), trace::kMaxFileBytes);
}

trace::RankTrace decode_text(std::string_view bytes) {
  return trace::decode_rank(std::as_bytes(std::span{bytes}), "the trace");
}

}  // namespace

TEST_CASE("a trace is read back as it was written") {
  REQUIRE(rc::check([](std::uint32_t seed) {
    const trace::RankTrace rank = random_rank(seed, seed % 1200);
    RC_ASSERT(decode_text(file_of(rank)) == rank);
  }));
}

TEST_CASE("a trace that is cut short anywhere is refused, and a changed byte never changes what is read") {
  const trace::RankTrace rank = random_rank(1, 3);
  const std::string whole = file_of(rank);
  for (std::size_t place = 0; place < whole.size(); ++place) {
    REQUIRE_THROWS_WITH(decode_text(whole.substr(0, place)), Catch::StartsWith("the trace is damaged"));
    std::string changed = whole;
    changed[place] ^= 0x20;
    try {
      const bool same = decode_text(changed) == rank;
      REQUIRE(same);
    } catch (const core::FormatError& refusal) {
      REQUIRE_THAT(refusal.what(), Catch::StartsWith("the trace is damaged"));
    }
  }
}

TEST_CASE("a trace that has lost a whole batch is refused") {
  const std::string whole = file_of(random_rank(1, 3));
  const std::size_t first_frame = ZSTD_findFrameCompressedSize(whole.data(), whole.size());
  CHECK_THROWS_WITH(decode_text(whole.substr(first_frame)), Catch::Contains("events are missing"));
}

TEST_CASE("a trace that names a rank or communicator that does not exist is refused") {
  trace::RankTrace rank = random_rank(1, 3);
  SECTION("a rank") {
    rank.events[1].peer = 2;
    CHECK_THROWS_WITH(decode_text(file_of(rank)), Catch::Contains("a peer is no rank"));
  }
  SECTION("a communicator") {
    rank.communicators.clear();
    CHECK_THROWS_WITH(decode_text(file_of(rank)), Catch::Contains("a communicator is not defined"));
  }
}

TEST_CASE("a trace from a newer release is refused") {
  flatbuffers::FlatBufferBuilder builder;
  trace::stored::FinishFrameBuffer(builder, trace::stored::CreateFrame(builder, trace::kFormatVersion + 1));
  CHECK_THROWS_WITH(decode_text(core::seal(builder)), Catch::Contains("upgrade Skelcast"));
}

TEST_CASE("a trace whose list passes the verifier but is misaligned is refused") {
  const auto file = source_path("tests/tracer/fixtures/fuzzed/misaligned-shares");
  CHECK_THROWS_WITH(decode_text(core::read_file(file, trace::kMaxFileBytes)), Catch::Contains("misaligned"));
}

TEST_CASE("a rank from another launch is refused by name") {
  const TemporaryDirectory launch;
  trace::RankTrace stranger = random_rank(2, 0);
  stranger.header.rank = 1;
  stranger.header.ranks = 3;
  trace::write_launch(launch.path(), {{random_rank(1, 0), stranger}});
  CHECK_THROWS_WITH(skeleton::build_skeleton(launch.path()),
                    Catch::Contains("rank 1") && Catch::Contains("another launch"));
}

TEST_CASE("an operation whose posting was not kept is put back at its time") {
  const auto at = [](int nanoseconds) { return trace::Time{trace::Duration{nanoseconds}}; };
  const trace::Event barrier{.operation = trace::Operation::barrier, .start = at(5), .end = at(6)};
  const trace::Event restated{.operation = trace::Operation::receive,
                              .request = trace::RequestId{9},
                              .start = at(1),
                              .end = at(1),
                              .peer = 3};
  const trace::Event wait{
      .operation = trace::Operation::wait, .request = trace::RequestId{9}, .start = at(7), .end = at(8)};
  std::vector events{barrier, restated, wait};
  trace::resolve_requests(events);
  CHECK((events == std::vector{restated, barrier, wait}));
}

TEST_CASE("a launch recorded in format version 1 is still read") {
  const std::filesystem::path launch = source_path("tests/tracer/fixtures/messages-v1");
  const trace::Trace whole = trace::read_launch(launch);
  check_that_ranks_agree(whole);
  CHECK(whole.ranks.at(1).totals.activity.sent_bytes == 485);
  CHECK(trace::read_progress(launch).value().header.identity.program == "scenarios");
}

TEST_CASE("a launch recorded in format version 2 is still read") {
  const trace::Trace whole = trace::read_launch(source_path("tests/tracer/fixtures/messages-v2"));
  check_that_ranks_agree(whole);
  const trace::MpiSetup& mpi = whole.ranks.at(0).header.mpi;
  CHECK(mpi.library == "/usr/lib/x86_64-linux-gnu/libmpi.so.40");
  CHECK(mpi.settings == std::map<std::string, std::string>{{"OMPI_MCA_btl", "self,vader"}});
}

}  // namespace skelcast::test
