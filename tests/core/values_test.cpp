#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/job/label.hpp"
#include "core/prediction.hpp"
#include "core/time.hpp"
#include "tests/support/places.hpp"

namespace skelcast::core {

TEST_CASE("durations are written as sacct writes them") {
  CHECK(format_duration(Seconds{59.6}) == "00:01:00");
  CHECK(format_duration(Seconds{2 * 86400 + 3723}) == "2-01:02:03");
}

TEST_CASE("digests keep their fields apart and survive their text form") {
  const Digest digest = digest_of("ab").with("c");
  CHECK(digest != digest_of("a").with("bc"));
  CHECK(Digest::from_hex(digest.hex()) == digest);
  CHECK_FALSE(Digest::from_hex("xyz"));
}

TEST_CASE("a distribution's quantiles and probabilities are inverses on both sides of the median") {
  const RuntimeDistribution runtime{Seconds{100}, 0.1, 0.5};
  CHECK(runtime.low().count() == Approx(84.83).epsilon(1e-3));
  CHECK(runtime.high().count() == Approx(227.6).epsilon(1e-3));
  for (const double probability : {0.01, 0.3, 0.5, 0.9}) {
    CHECK(runtime.probability_within(runtime.quantile(probability)) == Approx(probability));
  }
}

TEST_CASE("links, FIFOs, oversized files and other people's files in the spool are refused by name") {
  const test::TemporaryDirectory spool;
  const auto file = spool.write("file", "12345");
  std::filesystem::create_symlink(file, spool / "link");
  REQUIRE(::mkfifo((spool / "fifo").c_str(), 0600) == 0);

  CHECK(read_owned_file(file, ::getuid(), 5) == "12345");
  CHECK_THROWS_WITH(read_owned_file(file, ::getuid(), 4), Catch::Contains("file is larger"));
  CHECK_THROWS_WITH(read_owned_file(file, ::getuid() + 1, 5), Catch::Contains("file belongs to another"));
  CHECK_THROWS_WITH(read_owned_file(spool / "link", ::getuid(), 5), Catch::Contains("link is a symbolic"));
  CHECK_THROWS_WITH(read_owned_file(spool / "fifo", ::getuid(), 5), Catch::Contains("fifo is not a regular"));
}

TEST_CASE("a link to a pipe, as /dev/stdout is, is not replaced by a file") {
  const test::TemporaryDirectory directory;
  REQUIRE(::mkfifo((directory / "fifo").c_str(), 0600) == 0);
  std::filesystem::create_symlink(directory / "fifo", directory / "stdout");
  CHECK_THROWS_WITH(replace_file(directory / "stdout", "text"), Catch::Contains("device or pipe"));
  CHECK(std::filesystem::is_fifo(directory / "stdout"));
}

TEST_CASE("a job's label is named by its array's id, and by each task that it stands for") {
  CHECK(count_tasks("1-9:2,12%4") == 6);
  CHECK(count_tasks("1-3,7,1...") == 5);
  for (const char* asked : {"12", "12_3", "12_20", "12_[1-9:2,20%4]"})
    CHECK(is_named_by("12_[1-9:2,20%4]", asked));
  for (const char* asked : {"1", "12_4", "112_3", "12+3"}) CHECK_FALSE(is_named_by("12_[1-9:2,20%4]", asked));
  CHECK(leading_id("12+1") == JobId{12});
  for (const char* text : {"", "12_", "12.0", "_1", "12_3x"}) CHECK_FALSE(leading_id(text));
}

}  // namespace skelcast::core
