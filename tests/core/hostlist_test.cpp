#include "core/hostlist.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <set>

namespace skelcast::core {

TEST_CASE("neighbouring nodes fold into ranges that keep their padding") {
  CHECK(compress_hostlist({"n03", "n01", "n02", "n07", "login", "n01"}) == "login,n[01-03,07]");
  CHECK(compress_hostlist({"n9", "n10", "n11"}) == "n[9-11]");
  CHECK(compress_hostlist({"n7", "n07"}) == "n[7,07]");
  CHECK(compress_hostlist({"gpu1"}) == "gpu1");
}

TEST_CASE("a hostlist with several brackets names every combination") {
  CHECK(expand_hostlist("r[1-2]n[08-09],x") ==
        std::vector<std::string>{"r1n08", "r1n09", "r2n08", "r2n09", "x"});
  CHECK(expand_hostlist("").empty());
}

TEST_CASE("a broken or enormous hostlist is refused with the cause") {
  CHECK_THROWS_WITH(expand_hostlist("n[1-"), Catch::Contains("without ']'"));
  CHECK_THROWS_WITH(expand_hostlist("n[5-1]"), Catch::Contains("backwards"));
  CHECK_THROWS_WITH(expand_hostlist("n[a]"), Catch::Contains("not a node number"));
  CHECK_THROWS_WITH(expand_hostlist("n[0-999999999]"), Catch::Contains("at most"));
}

TEST_CASE("expanding a compressed hostlist gives back the same nodes") {
  CHECK(rc::check([] {
    std::vector<std::string> names(*rc::gen::inRange<std::size_t>(0, 80));
    for (std::string& name : names) {
      name = fmt::format("{}{:0{}}", *rc::gen::element("n", "r1n", "gpu-"), *rc::gen::inRange(0, 120),
                         *rc::gen::inRange(1, 4));
    }
    const auto expanded = expand_hostlist(compress_hostlist(names));
    const std::set<std::string> distinct(names.begin(), names.end());
    RC_ASSERT(expanded.size() == distinct.size());
    RC_ASSERT(std::set<std::string>(expanded.begin(), expanded.end()) == distinct);
  }));
}

}  // namespace skelcast::core
