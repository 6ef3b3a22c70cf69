// Build ids, scripts and input fingerprints.
#include "tracer/spool/identity.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <span>

#include "core/files.hpp"
#include "trace/fingerprint.hpp"
#include "tracer/recorder/clock.hpp"
#include "tracer/spool/process.hpp"

namespace skelcast::tracer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxExaminedArguments = 64;

std::vector<std::string> command_words() {
  const std::string line = core::read_file("/proc/self/cmdline", std::size_t{16} << 20U);
  std::vector<std::string> words;
  for (std::size_t start = 0; start < line.size(); start += words.back().size() + 1) {
    words.emplace_back(line.c_str() + start);
  }
  if (words.empty()) words.emplace_back();
  return words;
}

std::string build_id_among(std::span<const unsigned char> notes, std::size_t alignment) {
  const auto aligned = [alignment](std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    Elf64_Nhdr note;
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t contents = aligned(sizeof note + note.n_namesz);
    const std::size_t size = aligned(contents + note.n_descsz);
    if (size > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU) {
      return fmt::format("{:02x}", fmt::join(notes.subspan(contents, note.n_descsz), ""));
    }
    notes = notes.subspan(size);
  }
  return {};
}

std::string executable_build_id() {
  dl_phdr_info executable{};
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t /*size*/, void* copy) {
        *static_cast<dl_phdr_info*>(copy) = *first;
        return 1;
      },
      &executable);

  for (const Elf64_Phdr& segment : std::span{executable.dlpi_phdr, executable.dlpi_phnum}) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const unsigned char*>(executable.dlpi_addr + segment.p_vaddr);
    std::string id = build_id_among({notes, segment.p_memsz}, std::max<std::size_t>(segment.p_align, 4));
    if (!id.empty()) return id;
  }
  return {};
}

bool is_interpreter(std::string_view executable) {
  constexpr std::array<std::string_view, 8> kNames{"python", "pypy", "julia", "perl",
                                                   "ruby",   "lua",  "tclsh", "R"};
  const std::string_view unversioned = executable.substr(0, executable.find_first_of("0123456789.-"));
  return std::ranges::find(kNames, unversioned) != kNames.end();
}

std::string fingerprint_text(const fs::path& path) {
  return fmt::format("{:016x}", trace::fingerprint_file(path).value_or(trace::InputFile{}).fingerprint);
}

}  // namespace

Identifier::Identifier(Time started, bool examines_arguments)
    : started_{started},
      examines_arguments_{examines_arguments},
      directory_{working_directory()},
      words_{command_words()},
      build_id_{executable_build_id()} {}

trace::RunIdentity Identifier::identify_program() {
  std::error_code ignored;
  trace::RunIdentity identity;
  identity.command = words_.front();
  identity.program = fs::read_symlink("/proc/self/exe", ignored).filename();
  identity.build_id = build_id_.empty() ? fingerprint_text("/proc/self/exe") : build_id_;

  const std::span arguments = std::span{words_}.subspan(1);
  identity.argument_count = static_cast<std::uint32_t>(arguments.size());
  identity.arguments_hash = trace::hash_arguments(arguments);

  if (!is_interpreter(identity.program)) return identity;
  for (const std::string& argument : arguments) {
    // After `python -m mpi4py`, the script is still the first file.
    if (!fs::is_regular_file(directory_ / argument, ignored)) continue;
    identity.program = fs::path{argument}.filename();
    identity.build_id = fingerprint_text(directory_ / argument);
    break;
  }
  return identity;
}

std::optional<trace::InputFile> Identifier::as_input(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  if (Time{to_duration(status.st_mtim)} >= started_) return std::nullopt;
  if (const auto known = fingerprints_.find(path); known != fingerprints_.end()) return known->second;

  const std::optional<trace::InputFile> input = trace::fingerprint_file(path);
  if (input) fingerprints_.emplace(path, *input);
  return input;
}

trace::RunIdentity Identifier::identify(const std::vector<std::string>& paths_read) {
  if (!program_) program_ = identify_program();

  std::vector<fs::path> candidates{paths_read.begin(), paths_read.end()};
  if (examines_arguments_) {
    for (std::size_t index = 1; index < std::min(words_.size(), kMaxExaminedArguments); ++index) {
      // The whole word, or the value of `--input=FILE`.
      candidates.push_back(directory_ / words_[index].substr(words_[index].find('=') + 1));
    }
  }
  std::set<trace::InputFile> inputs;
  for (const fs::path& candidate : candidates) {
    if (const std::optional<trace::InputFile> input = as_input(candidate)) inputs.insert(*input);
  }

  trace::RunIdentity identity = *program_;
  identity.inputs.assign(inputs.begin(), inputs.end());
  return identity;
}

}  // namespace skelcast::tracer
