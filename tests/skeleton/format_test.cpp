#include "skeleton/format.hpp"

#include <catch2/catch.hpp>

#include "skeleton/storage/columns.hpp"
#include "tests/skeleton/examples.hpp"
#include "tests/support/places.hpp"

namespace skelcast::skeleton {
namespace {

using Catch::Contains;
using Catch::StartsWith;

Skeleton varied_skeleton() {
  return skeleton_of(4, [](synthetic::Launch& launch) { run_random_program(launch, 3, 100); });
}

std::string_view as_text(const std::vector<std::uint8_t>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Decodes after changing the stored tables, with a checksum that is right again.
Skeleton decode_edited(const Skeleton& skeleton, const std::function<void(stored::SkeletonT&)>& edit) {
  auto tables = core::unpack<stored::SkeletonT>(as_text(encode(skeleton)), storage::kSkeletonFormat);
  edit(tables);
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(stored::Skeleton::Pack(builder, &tables), storage::kSkeletonFormat.identifier);
  const std::string sealed = core::seal(builder);
  return decode(std::vector<std::uint8_t>(sealed.begin(), sealed.end()), "job.skel");
}

}  // namespace

TEST_CASE("a skeleton comes back from its file unchanged") {
  Skeleton skeleton = varied_skeleton();
  skeleton.reference_replay = {0, 1, 255};
  skeleton.warnings.push_back({Doubt::over_budget, "long"});
  skeleton.mpi = {"/opt/mpi/lib/libmpi.so.40", {"/opt/mpi/lib", "/opt/ucx/lib"}, {{"UCX_TLS", "rc,sm"}}};
  skeleton.files.push_back({.synchronous = true});
  skeleton.windows[0].operations[2].emplace_back(
      Compute{.threads = 8, .working_set_bytes = 5, .counts = WorkCounts{1, 2, 3, 4}, .failed_polls = 6});
  const test::TemporaryDirectory directory;
  write_skeleton(directory / "job.skel", skeleton);
  CHECK(read_skeleton(directory / "job.skel") == skeleton);
}

TEST_CASE("a skeleton of format version 1 is still read") {
  const Skeleton skeleton = read_skeleton(test::source_path("tests/skeleton/fixtures/lammps-v1.skel"));
  CHECK(skeleton.identity.program == "lmp");
  CHECK(skeleton.ranks == 2);
  CHECK(skeleton.totals.calls.at("MPI_Send") == skeleton.totals.calls.at("MPI_Irecv"));
  CHECK(weighted_sum<Send>(skeleton, &Send::bytes) == Approx(skeleton.totals.message_bytes).epsilon(0.02));
}

TEST_CASE("a skeleton of format version 2 is still read") {
  const Skeleton skeleton = read_skeleton(test::source_path("tests/skeleton/fixtures/lammps-v2.skel"));
  CHECK(skeleton.identity.input_fingerprints.size() == 1);
  CHECK(skeleton.time_before_init > skeleton.cpu_before_init / 2);
  CHECK(skeleton.mpi.library == "/usr/lib/x86_64-linux-gnu/libmpi.so.40");
  CHECK(skeleton.mpi.settings == std::map<std::string, std::string>{{"OMPI_MCA_btl", "self,vader"}});
}

TEST_CASE(
    "a skeleton that names other code than an MPI, or a setting that is not a transport's, is refused") {
  Skeleton skeleton = varied_skeleton();
  skeleton.mpi = GENERATE(values<trace::MpiSetup>({
      {.library = "/usr/lib/libother.so"},
      {.library = "lib/libmpi.so.40"},
      {.library = "/tmp/own.so:/usr/lib/libmpi.so.40"},
      {.library_path = {"/opt/$PLATFORM"}},
      {.settings = {{"LD_PRELOAD", "own.so"}}},
      {.settings = {{"OMPI_MCA_mca_base_component_path", "."}}},
      {.settings = {{"UCX_LOG_FILE", "log"}}},
      {.settings = {{"OMPI_MCA_btl", "../own"}}},
  }));
  CHECK_THROWS_WITH(decode(encode(skeleton), "job.skel"), Contains("a replay may not use"));
}

TEST_CASE("a skeleton that is cut short or damaged anywhere is refused by name") {
  const Skeleton skeleton = varied_skeleton();
  const std::vector<std::uint8_t> bytes = encode(skeleton);
  for (std::size_t place = 0; place < bytes.size(); place += 37) {
    CHECK_THROWS_WITH(decode(std::span(bytes).first(place), "job.skel"), StartsWith("job.skel: "));
    std::vector<std::uint8_t> damaged = bytes;
    damaged[place] ^= 0xffU;
    CHECK_THROWS_WITH(decode(damaged, "job.skel"), StartsWith("job.skel: "));
  }
}

TEST_CASE("a skeleton from a newer release is refused with its version") {
  CHECK_THROWS_WITH(decode_edited(varied_skeleton(), [](stored::SkeletonT& tables) { tables.version = 3; }),
                    Contains("version 3"));
}

TEST_CASE("a well-formed skeleton that would deadlock is refused") {
  Skeleton skeleton = varied_skeleton();
  skeleton.windows[0].operations = {{Send{1}, Receive{1}}, {Send{0}, Receive{0}}, {}, {}};
  CHECK_THROWS_WITH(decode(encode(skeleton), "job.skel"), StartsWith("job.skel: ") && Contains("deadlock"));
}

TEST_CASE("a small file that would expand past the limits is refused") {
  const auto repeat_the_world = [](stored::SkeletonT& tables) {
    tables.ranks = limits::kRanks;
    tables.communicators[0]->runs.assign(1000, {0, limits::kRanks, 1});
  };
  CHECK_THROWS_WITH(decode_edited(varied_skeleton(), repeat_the_world), Contains("too large"));
  CHECK_THROWS_WITH(
      decode_edited(varied_skeleton(), [](stored::SkeletonT& tables) { tables.ranks = 1 << 30; }),
      Contains("ranks"));
}

TEST_CASE("columns that do not fit together are refused") {
  const auto lose_a_rank = [](stored::SkeletonT& tables) { tables.windows[0]->timings_of_rank.pop_back(); };
  const auto add_a_size = [](stored::SkeletonT& tables) { tables.windows[0]->sizes[0]->values.push_back(1); };
  CHECK_THROWS_WITH(decode_edited(varied_skeleton(), lose_a_rank), Contains("nothing for rank 3"));
  CHECK_THROWS_WITH(decode_edited(varied_skeleton(), add_a_size), Contains("more numbers"));
}

}  // namespace skelcast::skeleton
