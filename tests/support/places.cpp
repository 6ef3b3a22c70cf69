#include "tests/support/places.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/files.hpp"

namespace skelcast::test {
namespace {

bool skipped = false;

}  // namespace

namespace fs = std::filesystem;

fs::path source_path(std::string_view relative) { return fs::path{SKELCAST_SOURCE_DIR} / relative; }

fs::path built_path(std::string_view relative) {
  // Every test and benchmark program is two folders below the top of the build tree.
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() / relative;
}

std::optional<fs::path> reference_data(std::string_view relative) {
  const char* chosen = std::getenv("SKELCAST_DATA");
  fs::path path = (chosen != nullptr ? fs::path{chosen} : source_path("../shared/data")) / relative;
  if (fs::exists(path)) return path;
  skip(fmt::format("{} is absent; set SKELCAST_DATA to the folder of reference data", path.string()));
  return std::nullopt;
}

void skip(std::string_view reason) {
  fmt::print("Skipped: {}\n", reason);
  skipped = true;
}

void cannot_run(std::string_view reason) {
  if (std::getenv("SKELCAST_TESTS_MUST_RUN") == nullptr) return skip(reason);
  throw std::runtime_error(fmt::format("this test cannot run: {}", reason));
}

bool has_skipped() { return skipped; }

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = fs::temp_directory_path() / "skelcast-test.XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) core::throw_errno("cannot make " + pattern);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryDirectory::write(std::string_view name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  core::replace_file(file, content, 0644);
  return file;
}

}  // namespace skelcast::test
