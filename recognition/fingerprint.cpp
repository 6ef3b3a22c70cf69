#include "recognition/fingerprint.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "core/files.hpp"
#include "recognition/command_roles.hpp"

namespace skelcast::recognition {
namespace {

/// Past this, the remaining files count by name and size alone.
constexpr std::size_t kMaxFingerprintedBytes = 64 * 1024 * 1024;
constexpr std::size_t kSampledBlocks = 16;

struct FileFacts {
  bool regular = false;
  bool directory = false;
  std::size_t size = 0;
  core::Instant written;
  std::optional<core::Instant> created;
};

FileFacts facts_about(const std::filesystem::path& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BASIC_STATS | STATX_BTIME, &status) != 0) return {};
  FileFacts facts{S_ISREG(status.stx_mode), S_ISDIR(status.stx_mode), status.stx_size,
                  core::Instant(std::chrono::seconds(status.stx_mtime.tv_sec))};
  if ((status.stx_mask & STATX_BTIME) != 0)
    facts.created = core::Instant(std::chrono::seconds(status.stx_btime.tv_sec));
  return facts;
}

class Fingerprinter {
 public:
  explicit Fingerprinter(std::span<const RunSpan> runs) : runs_(runs) {}

  void add_input(const std::filesystem::path& path) {
    const FileFacts facts = facts_about(path);
    if (facts.regular) files_[path] = {facts.size, kMaxBytesPerInput};
    if (facts.directory) add_directory(path, 0);
  }

  void add_unless_output(const std::filesystem::path& path, int depth) {
    const std::string name = path.filename().string();
    if (name.starts_with('.') || named_like_output(name) || named_like_script(name)) return;
    const FileFacts facts = facts_about(path);
    if (facts.regular && !during_a_run(facts.written)) {
      files_.try_emplace(path, Sampling{facts.size, kMaxBytesPerImplicitInput});
    }
    const bool made_by_a_run = facts.created && during_a_run(*facts.created);
    if (facts.directory && !made_by_a_run && depth <= kMaxDirectoryDepth) add_directory(path, depth);
  }

  void add_directory(const std::filesystem::path& directory, int depth) {
    for (const std::filesystem::path& entry : entries_of(directory)) add_unless_output(entry, depth + 1);
  }

  /// Programs often take a stem, and add the extensions themselves.
  void add_files_with_stem(const std::filesystem::path& stem) {
    const std::string start = stem.filename().string() + '.';
    for (const std::filesystem::path& entry : entries_of(stem.parent_path())) {
      if (entry.filename().string().starts_with(start)) add_unless_output(entry, kMaxDirectoryDepth + 1);
    }
  }

  core::Digest digest() {
    core::Digest all;
    for (const auto& [path, sampling] : files_) {
      if (const auto content = content_digest(path, sampling)) all = all.with(path.string()).with(*content);
    }
    return all;
  }

 private:
  struct Sampling {
    std::size_t size;
    std::size_t most_bytes;
  };

  /// Slurm records whole seconds, so the first second of a run is shared with the edit that came before it.
  /// A file written then counts as an input: the worst outcome is one repeat that is not recognised.
  [[nodiscard]] bool during_a_run(core::Instant instant) const {
    return std::ranges::any_of(runs_,
                               [&](const RunSpan& run) { return run.start < instant && instant <= run.end; });
  }

  const std::set<std::filesystem::path>& entries_of(const std::filesystem::path& directory) {
    const auto [listing, fresh] = listings_.try_emplace(directory);
    std::error_code error;
    if (!fresh) return listing->second;
    for (std::filesystem::directory_iterator entry(directory, error), end;
         !error && entry != end && entries_seen_ < kMaxDirectoryEntries; entry.increment(error)) {
      ++entries_seen_;
      listing->second.insert(entry->path());
    }
    return listing->second;
  }

  std::optional<core::Digest> content_digest(const std::filesystem::path& path, const Sampling& sampling) {
    // O_NONBLOCK, in case the file has been swapped for a FIFO since it was listed.
    const core::FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!file) return std::nullopt;
    core::Digest digest = core::Digest{}.with(sampling.size);
    if (bytes_read_ >= kMaxFingerprintedBytes) return digest;

    const bool whole = sampling.size <= sampling.most_bytes;
    const std::size_t blocks = whole ? 1 : kSampledBlocks;
    std::string block(whole ? sampling.size : sampling.most_bytes / kSampledBlocks, '\0');
    for (std::size_t i = 0; i < blocks; ++i) {
      const std::size_t last_offset = sampling.size - block.size();
      const std::size_t offset = i + 1 == blocks ? last_offset : last_offset / (blocks - 1) * i;
      const ssize_t count = pread(file.get(), block.data(), block.size(), static_cast<off_t>(offset));
      if (count < 0) return std::nullopt;
      digest = digest.with(std::string_view(block.data(), static_cast<std::size_t>(count)));
      bytes_read_ += block.size();
    }
    return digest;
  }

  std::span<const RunSpan> runs_;
  std::map<std::filesystem::path, Sampling> files_;
  std::map<std::filesystem::path, std::set<std::filesystem::path>> listings_;
  std::size_t entries_seen_ = 0;
  std::size_t bytes_read_ = 0;
};

}  // namespace

core::Digest fingerprint_inputs(const InputPaths& inputs, std::span<const RunSpan> runs) {
  Fingerprinter fingerprinter(runs);
  for (const std::string& path : inputs.files) fingerprinter.add_input(path);
  for (const std::string& path : inputs.executables) fingerprinter.add_input(path);
  for (const std::string& path : inputs.directories) fingerprinter.add_directory(path, 0);
  for (const std::string& path : inputs.candidates) {
    fingerprinter.add_unless_output(path, 1);
    fingerprinter.add_files_with_stem(path);
  }
  return fingerprinter.digest();
}

}  // namespace skelcast::recognition
