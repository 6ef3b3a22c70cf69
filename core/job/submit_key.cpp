#include "core/job/submit_key.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstring>

namespace skelcast::core {
namespace {

constexpr std::size_t kMaxSubmittedStringBytes = 4096;

constexpr std::array<bool, 256> kNameCharacters = [] {
  std::array<bool, 256> table{};
  for (const char each :
       std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")) {
    table[static_cast<unsigned char>(each)] = true;
  }
  return table;
}();

std::size_t end_of_name(std::string_view text, std::size_t position) {
  while (position < text.size() && kNameCharacters[static_cast<unsigned char>(text[position])]) ++position;
  return position;
}

/// A Bloom filter. A false match adds one variable to the key, which can only make the key more particular.
class NameFilter {
 public:
  void add(std::string_view name) {
    initials_.set(static_cast<unsigned char>(name.front()));
    for (const std::size_t bit : bits_of(name)) bits_.set(bit);
  }

  /// Rules out most of an environment without reading or hashing its names.
  [[nodiscard]] bool has_initial(char initial) const {
    return initials_[static_cast<unsigned char>(initial)];
  }

  [[nodiscard]] bool contains(std::string_view name) const {
    return std::ranges::all_of(bits_of(name), [this](std::size_t bit) { return bits_[bit]; });
  }

 private:
  static constexpr std::size_t kBits = 16384;

  static std::array<std::size_t, 3> bits_of(std::string_view name) {
    const std::uint64_t hash = digest_of(name).low;
    return {hash % kBits, hash / kBits % kBits, hash / kBits / kBits % kBits};
  }

  std::bitset<kBits> bits_;
  std::bitset<256> initials_;
};

/// Hashes a script's lines without their comments, and notes the variables and launchers that they name.
class ScriptScan {
 public:
  explicit ScriptScan(std::string_view script) {
    std::string_view rest = script.substr(0, kMaxScannedScriptBytes);
    if (rest.size() < script.size()) {
      hazard = PreloadHazard::unread;
      digest = digest_of(script.substr(rest.size(), kMaxHashedScriptBytes)).with(script.size());
    }
    while (!rest.empty()) {
      const std::size_t length = std::min(rest.find('\n'), rest.size());
      read_line(rest.substr(0, length));
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
  }

  Digest digest;
  NameFilter names;
  PreloadHazard hazard = PreloadHazard::none;

 private:
  void read_line(std::string_view line) {
    if (line.starts_with("#SBATCH")) {
      const auto holds = [&](std::string_view option) { return line.find(option) != std::string_view::npos; };
      if (holds("--container")) hazard = PreloadHazard::container;
      // These hand the script something that the rest of the key does not show.
      if (holds("--container") || holds("--input") || holds(" -i") || holds("--export"))
        digest = digest.with(line);
    }
    const std::string_view code = line.substr(0, read_code(line));
    const std::size_t first = code.find_first_not_of(" \t");
    if (first == std::string_view::npos) return;
    digest = digest.with(code.substr(first, code.find_last_not_of(" \t") + 1 - first));
  }

  /// Returns where the line's comment starts.
  std::size_t read_code(std::string_view line) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const char character = line[i];
      if (const std::size_t end = end_of_name(line, i); end > i) {
        read_word(line.substr(0, i), line.substr(i, end - i), line.substr(end));
        i = end - 1;
      } else if (character == '\\' && quote_ != '\'' && end_of_name(line.substr(0, i + 2), i + 1) == i + 1) {
        ++i;
      } else if ((character == '"' || character == '\'') && (quote_ == '\0' || quote_ == character)) {
        quote_ = quote_ == '\0' ? character : '\0';
      } else if (character == '(' && line.substr(i).starts_with("((")) {
        in_arithmetic_ = true;
      } else if (character == '#' && quote_ == '\0' &&
                 (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t')) {
        return i;
      }
    }
    in_arithmetic_ = false;
    return line.size();
  }

  void read_word(std::string_view before, std::string_view word, std::string_view after) {
    if (in_arithmetic_ || before.ends_with('$') || before.ends_with("${") || before.ends_with("${#")) {
      names.add(word);
    }
    const bool container_option = word == "container" && before.ends_with("--");
    const bool charliecloud = word == "ch" && after.starts_with("-run");
    const bool image = word == "sif" && before.ends_with('.');
    const bool whole_name = !after.starts_with('/') && !after.starts_with('.');
    if (container_option || charliecloud || image || (whole_name && is_container_launcher(word))) {
      hazard = PreloadHazard::container;
    } else if ((word == "LD_PRELOAD" || word.ends_with("_component_path")) && hazard == PreloadHazard::none) {
      hazard = PreloadHazard::own_preload;
    }
  }

  char quote_ = '\0';
  bool in_arithmetic_ = false;
};

std::string_view capped_string(const char* text) {
  return text == nullptr ? std::string_view{}
                         : std::string_view(text, strnlen(text, kMaxSubmittedStringBytes));
}

std::span<const char* const> capped_list(std::span<const char* const> strings) {
  return strings.first(std::min(strings.size(), kMaxSubmittedStrings));
}

/// A job that submits another hands it these, and Slurm or the shell then sets them afresh.
bool is_reset_for_the_job(std::string_view name) {
  return (name.starts_with("SLURM") && name != "SLURM_JOB_NAME") || name == "PWD" || name == "OLDPWD" ||
         name == "HOSTNAME" || name == "TMPDIR" || name == "_";
}

/// A traced job that submits another hands it Skelcast's own preload, which is no hazard.
bool preloads_another_library(std::string_view entry) {
  constexpr std::string_view kPrefix = "LD_PRELOAD=";
  if (!entry.starts_with(kPrefix) || entry == kPrefix) return false;
  return !entry.ends_with("libskelcast-preload.so") || entry.find_first_of(": ") != std::string_view::npos;
}

Digest with_shape(Digest digest, const ResourceShape& shape) {
  for (const std::uint32_t count : {shape.tasks, shape.tasks_per_node, shape.min_nodes, shape.max_nodes,
                                    shape.cpus, shape.cpus_per_task}) {
    digest = digest.with(count);
  }
  for (const std::string_view text : {shape.partition, shape.constraint, shape.node_list,
                                      shape.excluded_nodes, shape.gres, shape.reservation}) {
    digest = digest.with(text);
  }
  return digest.with(shape.memory);
}

}  // namespace

bool is_container_launcher(std::string_view name) noexcept {
  constexpr std::array<std::string_view, 10> kLaunchers = {"apptainer",  "singularity", "shifter", "podman",
                                                           "podman-hpc", "docker",      "udocker", "enroot",
                                                           "sarus",      "ch-run"};
  // Sites wrap them under names such as apptainer_wrapper.
  const std::string_view first = name.substr(0, name.find_first_of("_-"));
  const std::string_view last = name.substr(name.find_last_of("_-") + 1);
  return std::ranges::any_of(
      kLaunchers, [&](std::string_view each) { return each == name || each == first || each == last; });
}

KeyedSubmission key_submission(const Submission& submission) noexcept {
  const ScriptScan scan(submission.script);
  KeyedSubmission keyed{.hazard = scan.hazard};

  // A sum, so that the order of the environment does not matter.
  for (const char* text : capped_list(submission.environment)) {
    if (text == nullptr || (*text != 'L' && !scan.names.has_initial(*text))) continue;  // L for LD_PRELOAD.
    const std::string_view entry = capped_string(text);
    const std::string_view name = entry.substr(0, end_of_name(entry, 0));
    if (keyed.hazard == PreloadHazard::none && preloads_another_library(entry)) {
      keyed.hazard = PreloadHazard::own_preload;
    }
    if (!scan.names.contains(name) || is_reset_for_the_job(name)) continue;
    const Digest variable = digest_of(entry);
    keyed.context.high += variable.high;
    keyed.context.low += variable.low;
  }
  for (const char* argument : capped_list(submission.arguments)) {
    if (argument != nullptr) keyed.context = keyed.context.with(capped_string(argument));
  }

  if (!submission.command_line.empty()) keyed.context = keyed.context.with(submission.command_line);

  const Digest what = scan.digest.with(raw(submission.user)).with(submission.work_dir).with(keyed.context);
  keyed.key = with_shape(what, submission.shape);
  return keyed;
}

}  // namespace skelcast::core
