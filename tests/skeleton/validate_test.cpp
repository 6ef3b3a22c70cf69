#include "skeleton/validate.hpp"

#include <catch2/catch.hpp>
#include <cmath>

#include "tests/skeleton/examples.hpp"

namespace skelcast::skeleton {
namespace {

using Catch::Contains;

/// Two ranks, a communicator of rank 1 alone, a POSIX file and a shared one.
Skeleton two_idle_ranks() {
  Skeleton skeleton = skeleton_of(2, [](synthetic::Launch&) {});
  skeleton.communicators.push_back({{1}});
  skeleton.files = {{}, {.communicator = 0}};
  return skeleton;
}

std::string fault_of(std::vector<Operation> first, std::vector<Operation> second) {
  Skeleton skeleton = two_idle_ranks();
  skeleton.windows[0].operations = {std::move(first), std::move(second)};
  return find_fault(skeleton).value_or("none");
}

std::string fault_after(const std::function<void(Skeleton&)>& change) {
  Skeleton skeleton = two_idle_ranks();
  change(skeleton);
  return find_fault(skeleton).value_or("none");
}

}  // namespace

TEST_CASE("a window that needs buffering to finish is a deadlock") {
  CHECK(fault_of({Send{1}, Receive{1}}, {Receive{0}, Send{0}}) == "none");
  CHECK(fault_of({Send{.peer = 1, .request = 0}, Receive{1}, Wait{{0}}}, {Send{0}, Receive{0}}) == "none");
  CHECK(fault_of({Send{1}, Receive{1}}, {Send{0}, Receive{0}}) ==
        "window 0, rank 0, operation 0: deadlock among 2 ranks");
  CHECK_THAT(fault_of({Collective{}, Send{1}}, {Receive{0}, Collective{}}), Contains("deadlock"));
  CHECK_THAT(fault_of({Send{0}, Receive{0}}, {}), Contains("deadlock"));
}

TEST_CASE("messages must pair up, in size too") {
  CHECK_THAT(fault_of({Send{1}}, {}), Contains("nobody receives"));
  CHECK_THAT(fault_of({}, {Receive{0}}), Contains("rank 1, operation 0: nobody sends"));
  CHECK_THAT(fault_of({Send{1, 0, 9}}, {Receive{0, 0, 8}}), Contains("disagree"));
  CHECK_THAT(fault_of({Send{2}}, {}), Contains("there is no rank 2"));
  CHECK_THAT(fault_of({Send{1, 0, 1ULL << 40}}, {Receive{0, 0, 1ULL << 40}}), Contains("too large"));
}

TEST_CASE("each request is waited for exactly once") {
  const Send send{.peer = 1, .request = 3};
  CHECK_THAT(fault_of({send}, {Receive{0}}), Contains("leaves a request open"));
  CHECK_THAT(fault_of({send, send}, {}), Contains("still in use"));
  CHECK_THAT(fault_of({send, Wait{{3, 3}}}, {Receive{0}}), Contains("not open"));
}

TEST_CASE("the members of a collective must all come, and agree") {
  using enum CollectiveKind;
  CHECK_THAT(fault_of({Collective{}}, {}), Contains("missing"));
  CHECK_THAT(fault_of({Collective{broadcast}}, {Collective{reduce}}), Contains("different collective"));
  CHECK_THAT(fault_of({Collective{.kind = gather, .bytes = 1}}, {Collective{gather}}), Contains("disagree"));
  CHECK_THAT(fault_of({Collective{.communicator = 1}}, {}), Contains("not in the collective's communicator"));
  CHECK_THAT(fault_of({Collective{gatherv}}, {Collective{gatherv}}), Contains("blocks do not fit"));

  const Collective first{.kind = alltoallv, .bytes = 3, .blocks = {1, 2}, .received_blocks = {1, 3}};
  CHECK(fault_of({first},
                 {Collective{.kind = alltoallv, .bytes = 7, .blocks = {3, 4}, .received_blocks = {2, 4}}}) ==
        "none");
  CHECK_THAT(fault_of({first}, {first}), Contains("disagree"));
}

TEST_CASE("file accesses must suit their file") {
  const FileAccess together{.file = 1, .collective = true};
  CHECK(fault_of({together}, {together}) == "none");
  CHECK_THAT(fault_of({together}, {}), Contains("missing"));
  CHECK_THAT(fault_of({FileAccess{.file = 2}}, {}), Contains("there is no file 2"));
  CHECK_THAT(fault_of({FileAccess{.collective = true}}, {}), Contains("POSIX"));
  CHECK_THAT(fault_of({FileAccess{.block_bytes = 8, .stride_bytes = 4}}, {}), Contains("stride"));
}

TEST_CASE("numbers that a reader would trust are checked") {
  CHECK_THAT(fault_of({Compute{.threads = 0}}, {}), Contains("thread count"));
  CHECK_THAT(fault_of({Compute{.cpu_time = std::chrono::seconds(-1)}}, {}), Contains("compute time"));
  CHECK_THAT(fault_after([](Skeleton& skeleton) { skeleton.windows[0].weight = NAN; }), Contains("weight"));
  CHECK_THAT(fault_after([](Skeleton& skeleton) { skeleton.windows[0].operations.pop_back(); }),
             Contains("every rank"));
  CHECK_THAT(fault_after([](Skeleton& skeleton) { skeleton.layout.host_of_rank[1] = 5; }),
             Contains("layout"));
  CHECK_THAT(fault_after([](Skeleton& skeleton) {
               skeleton.communicators[1].members = {1, 1};
             }),
             Contains("communicator 1"));
  CHECK_THAT(fault_after([](Skeleton& skeleton) { skeleton.pattern.extents[1] = 0; }), Contains("pattern"));
  CHECK_THAT(fault_after([](Skeleton& skeleton) { skeleton.program.statements.at(0).depth = 1; }),
             Contains("nest"));
}

}  // namespace skelcast::skeleton
