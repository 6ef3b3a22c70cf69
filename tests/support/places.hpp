// Where tests and benchmarks find things, and where they put them.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace skelcast::test {

[[nodiscard]] std::filesystem::path source_path(std::string_view relative);

/// Such as "bin/skelcast" or "lib/skelcast/libskelcast-preload.so".
[[nodiscard]] std::filesystem::path built_path(std::string_view relative);

/// A file of the reference data, which is not part of the project: it is looked for in $SKELCAST_DATA,
/// or else in ../shared/data. When it is absent the test is reported as skipped, and should return.
[[nodiscard]] std::optional<std::filesystem::path> reference_data(std::string_view relative);

/// For a test that needs reference data or hardware that is absent. The test should then return.
void skip(std::string_view reason);

/// For a test that lacks what set-up provides, such as root or a package. It is skipped too, but fails where
/// SKELCAST_TESTS_MUST_RUN is set, as in CI.
void cannot_run(std::string_view reason);

[[nodiscard]] bool has_skipped();

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  /// Writes a file here, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view content) const;  // NOLINT(*-nodiscard)

 private:
  std::filesystem::path path_;
};

}  // namespace skelcast::test
