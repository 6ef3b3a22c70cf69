#include "recognition/fingerprint.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "core/files.hpp"
#include "recognition/command_roles.hpp"
#include "recognition/deadlines.hpp"
#include "recognition/input_shape.hpp"

namespace skelcast::recognition {
namespace {

/// Past this, the remaining files count by name and size alone.
constexpr std::size_t kMaxFingerprintedBytes = 64 * 1024 * 1024;
/// Past this, the remaining text counts towards the shape as a large file does.
constexpr std::size_t kMaxMeasuredBytes = 2 * 1024 * 1024;
constexpr std::size_t kSampledBlocks = 16;

struct FileFacts {
  bool regular = false;
  bool directory = false;
  std::size_t size = 0;
  core::Instant written;
  std::optional<core::Instant> created;
  /// It may well exist, where this process cannot see it.
  bool hidden = false;
};

FileFacts facts_about(const std::filesystem::path& path) {
  struct statx status {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
    return {.hidden = errno != ENOENT || ::access(path.parent_path().c_str(), X_OK) != 0};
  FileFacts facts{S_ISREG(status.stx_mode), S_ISDIR(status.stx_mode), status.stx_size,
                  core::Instant(std::chrono::seconds(status.stx_mtime.tv_sec))};
  if ((status.stx_mask & STATX_BTIME) != 0)
    facts.created = core::Instant(std::chrono::seconds(status.stx_btime.tv_sec));
  return facts;
}

class Fingerprinter {
 public:
  Fingerprinter(std::filesystem::path work_dir, std::span<const RunSpan> runs, const KnownFiles& known)
      : work_dir_(std::move(work_dir)), runs_(runs), known_(known) {}

  void add_input(const std::filesystem::path& given) {
    const bool is_image = !given.has_filename();
    const std::filesystem::path path = is_image ? given.parent_path() : given;
    const FileFacts facts = facts_about(path);
    result_.complete &= is_image ? facts.regular || facts.directory : !facts.hidden;
    if (facts.regular) files_[path] = {facts, kMaxBytesPerInput};
    if (facts.directory) add_directory(path, 0);
  }

  void add_unless_output(const std::filesystem::path& path, int depth) {
    const std::string name = path.filename().string();
    if (name.starts_with('.') || named_like_output(name) || named_like_script(name)) return;
    const FileFacts facts = facts_about(path);
    if (facts.regular && !is_of_a_run(path, facts.written)) {
      files_.try_emplace(path, Sampling{facts, kMaxBytesPerImplicitInput});
    }
    const bool made_by_a_run = facts.created && is_of_a_run(path, *facts.created);
    if (facts.directory && !made_by_a_run && depth <= kMaxDirectoryDepth) add_directory(path, depth);
  }

  void add_directory(const std::filesystem::path& directory, int depth) {
    if (depth == 0) result_.complete &= ::access(directory.c_str(), R_OK | X_OK) == 0 || errno == ENOENT;
    for (const std::filesystem::path& entry : entries_of(directory)) add_unless_output(entry, depth + 1);
  }

  /// Programs often take a stem, and add the extensions themselves.
  void add_files_with_stem(const std::filesystem::path& stem) {
    const std::string start = stem.filename().string() + '.';
    for (const std::filesystem::path& entry : entries_of(stem.parent_path())) {
      if (entry.filename().string().starts_with(start)) add_unless_output(entry, kMaxDirectoryDepth + 1);
    }
  }

  /// Follows the words of each text input that is named, or that such a one names.
  void add_included() {
    std::vector<std::filesystem::path> unread;
    unread.reserve(files_.size());
    for (const auto& [path, sampling] : files_) unread.push_back(path);
    std::set<std::filesystem::path> tried;
    while (!unread.empty()) {
      const std::filesystem::path text = std::move(unread.back());
      unread.pop_back();
      for (const std::string& word : names_within(text)) {
        for (const auto& path :
             {(work_dir_ / word).lexically_normal(), (text.parent_path() / word).lexically_normal()}) {
          if (tried.size() == kMaxIncludedNames) return note_unseen_edit(core::now());
          if (files_.contains(path) || named_like_output(word) || !tried.insert(path).second) continue;
          const FileFacts facts = facts_about(path);
          // The same text names what the program writes.
          if (!facts.regular || facts.size == 0 || is_of_a_run(path, facts.written, true)) continue;
          files_[path] = {facts, kMaxBytesPerInput};
          unread.push_back(path);
        }
      }
    }
  }

  void add_edited_reads(const std::filesystem::path& directory) {
    if (known_.read.empty()) return;
    for (const std::filesystem::path& path : entries_of(directory)) {
      const FileFacts facts = facts_about(path);
      const auto read = known_.read.find(core::name_within(work_dir_, path));
      if (facts.regular && read != known_.read.end() && facts.written > read->second)
        files_.try_emplace(path, Sampling{facts, kMaxBytesPerInput});
      if (facts.directory && directory == work_dir_) add_edited_reads(path);
    }
  }

  Fingerprint finish() {
    // The controller may not see the users' file systems at all.
    result_.complete &= ::access(work_dir_.c_str(), X_OK) == 0;
    std::set<std::filesystem::path> places{work_dir_};
    for (const auto& [path, sampling] : files_) {
      std::optional<std::string> text;
      const std::optional<core::Digest> content = content_digest(path, sampling, text);
      add_to_shape(path.lexically_proximate(work_dir_).string(), sampling, text);
      result_.complete &= content.has_value();
      if (content) result_.digest = result_.digest.with(path.string()).with(*content);
      result_.edited = std::max(result_.edited, sampling.facts.written);
      result_.files.push_back(path);
      places.insert(path.parent_path());
    }
    for (const std::filesystem::path& place : places) note_neighbours(place, place == work_dir_);
    result_.shape = shape_.digest();
    result_.measures = std::move(shape_).measures();
    return std::move(result_);
  }

 private:
  struct Sampling {
    FileFacts facts;
    std::size_t most_bytes;
  };

  /// Slurm records whole seconds, so the first second of a run is shared with the edit that came before it.
  /// A file of that second is an input, unless a run was seen to write it.
  [[nodiscard]] bool is_of_a_run(const std::filesystem::path& path, core::Instant instant,
                                 bool of_this_submission = false) const {
    return std::ranges::any_of(runs_, [&](const RunSpan& run) {
      return run.start <= instant && instant <= run.end && (run.same_submission || !of_this_submission) &&
             (run.start < instant || known_.written.contains(core::name_within(work_dir_, path)));
    });
  }

  [[nodiscard]] bool during_an_ended_repeat(core::Instant instant) const {
    return std::ranges::any_of(runs_, [&](const RunSpan& run) {
      return run.start < instant && instant <= run.end && run.same_submission && !run.is_under_way;
    });
  }

  void note_neighbours(const std::filesystem::path& directory, bool and_below) {
    for (const std::filesystem::path& path : entries_of(directory)) {
      if (files_.contains(path) || path.filename().native().starts_with('.')) continue;
      const FileFacts facts = facts_about(path);
      if (facts.directory && and_below) note_neighbours(path, false);
      // Whoever edits an older file may well do so while some other job of theirs runs.
      const bool is_output =
          during_an_ended_repeat(facts.written) ||
          (is_of_a_run(path, facts.written) &&
           is_of_a_run(path, facts.created.value_or(facts.written) + std::chrono::seconds{1}));
      if (facts.regular && facts.size > 0 && !is_output) note_unseen_edit(facts.written);
    }
  }

  void note_unseen_edit(core::Instant time) {
    result_.neighbours_edited = std::max(result_.neighbours_edited, time);
  }

  /// The words at the start of a file that could be file names. None for one that is not text.
  [[nodiscard]] std::set<std::string> names_within(const std::filesystem::path& path) const {
    std::string text(std::min(files_.at(path).facts.size, kMaxBytesPerImplicitInput), '\0');
    const core::FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (read(file.get(), text.data(), text.size()) < 0 || text.find('\0') != std::string::npos) return {};
    std::set<std::string> names;
    constexpr const char* kBreaks = " \t\r\n\"'`=,;:<>(){}[]|&";
    for (std::size_t at = 0; (at = text.find_first_not_of(kBreaks, at)) != std::string::npos;) {
      std::string word = text.substr(at, text.find_first_of(kBreaks, at) - at);
      at += word.size();
      const bool is_kernels = word.starts_with("/proc/") || word.starts_with("/sys/");
      if (word.find_first_not_of("0123456789.+-eE") != std::string::npos && !is_kernels)
        names.insert(std::move(word));
    }
    return names;
  }

  /// Without those that are named like outputs.
  const std::set<std::filesystem::path>& entries_of(const std::filesystem::path& directory) {
    const auto [listing, fresh] = listings_.try_emplace(directory);
    std::error_code error;
    if (!fresh) return listing->second;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      if (named_like_output(entry->path().filename().string())) continue;
      if (++entries_seen_ > kMaxDirectoryEntries) break;
      listing->second.insert(entry->path());
    }
    if (entries_seen_ > kMaxDirectoryEntries) note_unseen_edit(core::now());
    return listing->second;
  }

  void add_to_shape(const std::string& name, const Sampling& sampling,
                    const std::optional<std::string>& text) {
    const bool named = sampling.most_bytes == kMaxBytesPerInput;
    if (!text || bytes_measured_ > kMaxMeasuredBytes)
      return shape_.add_opaque(name, sampling.facts.size, named);
    bytes_measured_ += text->size();
    shape_.add_text(name, *text, named);
    add_possible_deadlines(*text, result_.deadlines);
  }

  /// Leaves the content of a small text file in `text`.
  std::optional<core::Digest> content_digest(const std::filesystem::path& path, const Sampling& sampling,
                                             std::optional<std::string>& text) {
    // O_NONBLOCK, in case the file has been swapped for a FIFO since it was listed.
    const core::FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!file) return std::nullopt;
    core::Digest digest = core::Digest{}.with(sampling.facts.size);
    const bool whole = sampling.facts.size <= sampling.most_bytes;
    if (!whole || bytes_read_ >= kMaxFingerprintedBytes) note_unseen_edit(sampling.facts.written);
    if (bytes_read_ >= kMaxFingerprintedBytes) return digest;

    const std::size_t blocks = whole ? 1 : kSampledBlocks;
    std::string block(whole ? sampling.facts.size : sampling.most_bytes / kSampledBlocks, '\0');
    for (std::size_t i = 0; i < blocks; ++i) {
      const std::size_t last_offset = sampling.facts.size - block.size();
      const std::size_t offset = i + 1 == blocks ? last_offset : last_offset / (blocks - 1) * i;
      const ssize_t count = pread(file.get(), block.data(), block.size(), static_cast<off_t>(offset));
      if (count < 0) return std::nullopt;
      digest = digest.with(std::string_view(block.data(), static_cast<std::size_t>(count)));
      bytes_read_ += block.size();
    }
    if (sampling.facts.size <= kMaxBytesPerImplicitInput && block.find('\0') == std::string::npos)
      text = std::move(block);
    return digest;
  }

  std::filesystem::path work_dir_;
  std::span<const RunSpan> runs_;
  const KnownFiles& known_;
  Fingerprint result_;
  std::map<std::filesystem::path, Sampling> files_;
  std::map<std::filesystem::path, std::set<std::filesystem::path>> listings_;
  std::size_t entries_seen_ = 0;
  std::size_t bytes_read_ = 0;
  std::size_t bytes_measured_ = 0;
  InputShape shape_;
};

}  // namespace

Fingerprint fingerprint_inputs(const InputPaths& inputs, std::span<const RunSpan> runs,
                               const KnownFiles& known) {
  Fingerprinter fingerprinter(inputs.work_dir, runs, known);
  for (const std::string& path : inputs.files) fingerprinter.add_input(path);
  for (const std::string& path : inputs.executables) fingerprinter.add_input(path);
  for (const std::string& path : inputs.candidates) {
    fingerprinter.add_unless_output(path, 1);
    fingerprinter.add_files_with_stem(path);
  }
  fingerprinter.add_included();
  for (const std::string& path : inputs.directories) fingerprinter.add_directory(path, 0);
  fingerprinter.add_edited_reads(inputs.work_dir);
  Fingerprint fingerprint = fingerprinter.finish();
  fingerprint.complete &= !inputs.has_unknown;
  return fingerprint;
}

}  // namespace skelcast::recognition
