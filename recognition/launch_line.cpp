#include "recognition/launch_line.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <utility>

#include "core/job/submit_key.hpp"
#include "recognition/command_roles.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition {
namespace {

enum class PrefixKind : std::uint8_t { launcher, wrapper, profiler, container };

/// A command that runs the command after it.
struct Prefix {
  PrefixKind kind;
  std::string_view names;
  /// Its options that take the next word, and those that do not. After any other, that word's looks decide,
  /// or the program goes unnamed.
  std::string_view valued_options;
  std::string_view flags;
  /// Words that come between its name and the command.
  std::string_view subcommands;
};

constexpr std::array<Prefix, 13> kPrefixes = {{
    {PrefixKind::launcher, "srun",
     "-A -B -C -d -D -e -G -i -J -L -m -M -o -p -q -r -S -t -T -w -x --account --chdir --constraint "
     "--cpu-bind "
     "--cpu_bind --cpu-freq --distribution --error --exclude --export --gpu-bind --gres --hint --input "
     "--job-name --mem-bind --mpi --network --nodelist --open-mode --output --partition --qos --reservation "
     "--container --container-image --container-name",
     "-E -k -K -l -O -Q -s -u -X --exact --exclusive --kill-on-bad-exit --label --multi-prog --overcommit "
     "--overlap --oversubscribe --preserve-env --propagate --pty --unbuffered --whole"},
    {PrefixKind::launcher, "orterun prterun oshrun mpprun ibrun aprun jsrun charmrun",
     "-x -H -f -host --host -hosts -hostfile --hostfile -machinefile --machinefile -rf --rankfile -map-by "
     "--map-by -bind-to --bind-to -rank-by --rank-by -wdir --wdir -wd -path --path --prefix -bootstrap "
     "-launcher -iface -envlist -genvlist --app -configfile --output-filename --cpu-bind -cc",
     "-l -genvall -envall -prepend-rank -print-rank-map --oversubscribe -oversubscribe --allow-run-as-root "
     "--report-bindings -report-bindings --display-map --tag-output --use-hwthread-cpus ++local"},
    {PrefixKind::wrapper, "time", "-o -f --output --format", "-p -a"},
    {PrefixKind::wrapper, "env exec nohup setsid nice ionice chrt command builtin", "-u -C -a", "-i"},
    {PrefixKind::wrapper, "stdbuf", "-i -o -e", "-oL -eL"},
    {PrefixKind::wrapper, "timeout", "-s -k --signal --kill-after", "--foreground --preserve-status"},
    {PrefixKind::wrapper, "numactl taskset hwloc-bind likwid-pin", "-i --interleave", "-l --localalloc"},
    {PrefixKind::wrapper, "conda mamba micromamba uv pixi poetry", "-n --name -p --prefix", "--live-stream",
     "run"},
    {PrefixKind::profiler, "perf nsys", "-e -o -t --output --trace", "-g -d", "stat record profile"},
    {PrefixKind::profiler, "valgrind strace ltrace gdb ncu hpcrun tau_exec eztrace scalasca perf-report",
     "-e -o -t -T -ex", "-f -c --args -batch --batch"},
    {PrefixKind::container, "apptainer singularity",
     "-B --bind -H --home --pwd --cwd -W --workdir -o --overlay -S --scratch --env --env-file --app --mount",
     "", "exec run"},
    {PrefixKind::container, "docker podman podman-hpc udocker sarus enroot ch-run",
     "-v --volume -w --workdir -e --env -u --user --name --network --gpus --entrypoint -b --bind -m --mount",
     "", "run start exec"},
    {PrefixKind::container, "shifter", "--image -V --volume -m --module"},
}};

constexpr std::string_view kRankOptions = "-n -np --np --n --ntasks";
constexpr std::string_view kLayoutOptions =
    "-N --nodes -c --cpus-per-task --ntasks-per-node -ppn -npernode --npernode -perhost";
/// A launcher's options that only report, or that say how and where to start. Every other one is work.
constexpr std::string_view kCosmeticOptions =
    "-J --job-name -o --output -e --error --open-mode -l --label -u --unbuffered -v --verbose -Q --quiet -K "
    "--kill-on-bad-exit --mpi -t --time -A --account -p --partition --exclusive --exact --oversubscribe -f "
    "-hostfile --hostfile -machinefile --machinefile --allow-run-as-root --report-bindings --tag-output";

const Prefix* prefix_named(std::string_view name) {
  if (shell::holds_any(name, {"mpirun", "mpiexec"}) && !named_like_script(name)) return &kPrefixes[1];
  const auto* found =
      std::ranges::find_if(kPrefixes, [&](const Prefix& each) { return shell::among(name, each.names); });
  return found == kPrefixes.end() ? nullptr : found;
}

/// A count, a list, a setting, a duration or a file of data, none of which names a program.
bool looks_like_option_value(const shell::Value& word) {
  const std::string& text = word.text;
  if (!word.readable())
    return (word.origin.allocation || word.origin.job) && text.find('/') == std::string::npos;
  if (named_like_image(text) || text.find("://") != std::string::npos) return false;
  const bool numeric = !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0 &&
                       text.find_first_not_of("0123456789.-xsmhdKMGf") == std::string::npos;
  return numeric || text.find_first_of(",=:") != std::string::npos ||
         shell::among(text, "true false yes no on off") ||
         shell::among(extension_of(text), "cfg conf csv dat in inp json log toml txt xml yaml yml");
}

bool may_be_program(const shell::Value& word) {
  return !word.text.starts_with('-') && !looks_like_option_value(word);
}

/// A launcher, an interpreter or a shell.
bool starts_programs(const shell::Value& word) {
  const std::string_view name = shell::base_name(word.text);
  const Prefix* prefix = prefix_named(name);
  return (prefix != nullptr && prefix->kind != PrefixKind::wrapper) || is_interpreter(name) ||
         shell::among(name, "sh bash");
}

bool named_like_program(const shell::Value& word) {
  const std::string extension = extension_of(word.text);
  const bool by_path =
      (word.text.starts_with("./") || shell::holds_any(word.text, {"bin/"})) && !word.text.ends_with('/');
  return may_be_program(word) &&
         (named_like_script(word.text) || extension == "exe" ||
          (by_path && (extension.empty() || extension == "x" || word.text == "./a.out")));
}

/// Whether the arguments after `words.front()` hold a command of their own.
bool carries_a_command(std::span<const shell::Value> words) {
  const std::string_view name = shell::base_name(words.front().text);
  if (shell::among(extension_of(name), "exe out x")) return false;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string& before = words[i - 1].text;
    const bool more = i + 1 < words.size();
    if (starts_programs(words[i]) && more && (!before.starts_with('-') || words[i].text.size() > 1))
      return true;
    if (before == "--" && may_be_program(words[i])) return true;
    // After an option a path is mostly its value, but then no operand follows it.
    const bool takes_a_path =
        shell::among(before, "-o -d -i") || shell::holds_any(before, {"out", "dir", "path", "case", "data"});
    const bool stands_alone = !before.starts_with('-') || shell::holds_any(name, {"prof", "perf", "trace"}) ||
                              (more && !words[i + 1].text.starts_with('-') && !takes_a_path);
    if (stands_alone && named_like_program(words[i])) return true;
  }
  return false;
}

/// The word that is most likely the program, among the arguments of a command that runs one.
std::string_view likeliest_program(std::span<const shell::Value> arguments) {
  if (const auto dashes = std::ranges::find(arguments, "--", &shell::Value::text); dashes != arguments.end())
    arguments = {dashes, arguments.end()};
  auto found = std::ranges::find_if(arguments, [](const shell::Value& word) {
    return (named_like_program(word) || named_like_source(word.text)) && !starts_programs(word);
  });
  if (found == arguments.end())
    found = std::ranges::find_if(
        arguments, [](const shell::Value& word) { return may_be_program(word) && !starts_programs(word); });
  return found == arguments.end() ? std::string_view{} : shell::base_name(found->text);
}

/// Sites put their launcher in a variable such as $MPIEXEC.
bool is_launcher_variable(const shell::Value& word) {
  return word.text.starts_with("${") && word.text.ends_with('}') && word.origin.submission &&
         shell::holds_any(word.text, {"MPIRUN", "MPIEXEC", "MPI_RUN", "SRUN", "LAUNCH"});
}

class LineReader {
 public:
  explicit LineReader(std::span<const shell::Value> words) : rest_(words) {}

  LaunchLine read() {
    read_segment(nullptr);
    while (!rest_.empty()) {
      line_.heterogeneous |= line_.launcher == "srun";
      skip(1);
      read_segment(launcher_);
    }
    if (!line_.image.empty() && line_.image_paths.empty() && !line_.started.front().words.empty())
      line_.image_paths.emplace_back();
    return std::move(line_);
  }

 private:
  void skip(std::size_t count) { rest_ = rest_.subspan(std::min(count, rest_.size())); }

  void read_segment(const Prefix* continued_launcher) {
    started_ = {};
    if (continued_launcher != nullptr) read_options(*continued_launcher);
    while (!rest_.empty() && take_prefix()) {
    }
    while (!rest_.empty() && (launcher_ == nullptr || rest_.front().text != ":")) {
      if (!program_in_a_file_) started_.words.push_back(rest_.front());
      skip(1);
    }
    if (!started_.words.empty()) doubt_the_first_word();
    line_.started.push_back(std::move(started_));
  }

  /// No list holds every launcher and wrapper, so a command that looks like one is not taken for the program.
  void doubt_the_first_word() {
    const std::string name(shell::base_name(started_.words.front().text));
    auto arguments = std::span<const shell::Value>(started_.words).subspan(1);
    const auto action = std::ranges::find_if(
        arguments, [](const shell::Value& word) { return word.text.starts_with("-exec"); });
    const bool finds = name == "find" && action != arguments.end();
    if (finds) arguments = {action + 1, arguments.end()};
    const std::string_view likeliest = likeliest_program(arguments);
    const CommandRole role = role_of(name);

    if (finds || shell::among(name, "xargs parallel")) {
      const auto first = std::ranges::find_if(arguments, may_be_program);
      if (first != arguments.end() && role_of(first->text) > CommandRole::shell)
        return;  // Only `rm` or the like.
      line_.hides_arguments = unsure_ = true;
    } else if (role == CommandRole::program && core::is_container_launcher(name)) {
      line_.image = name;
      unsure_ = true;
    } else if (role <= CommandRole::shell && !is_interpreter(name)) {
      const bool named_so = shell::holds_any(name, {"launch", "wrap", "exec", "-run", "_run"}) &&
                            name == started_.words.front().text;
      unsure_ |= carries_a_command(started_.words) || shell::among(name, "chroot flock ssh sudo unshare") ||
                 (named_so && !likeliest.empty() && extension_of(likeliest).empty());
    }
    if (std::exchange(unsure_, false)) started_.unsure_name = name + ' ' + std::string(likeliest);
  }

  bool take_prefix() {
    const shell::Value& word = rest_.front();
    const std::string name = is_launcher_variable(word) ? "mpirun" : std::string(shell::base_name(word.text));
    if (named_like_image(name)) {
      line_.image = name;
      line_.image_paths.push_back(word.text == name ? shell::Value{} : word);
    }
    const Prefix* prefix = prefix_named(name);
    if (prefix == nullptr) return false;
    if (prefix->kind == PrefixKind::container && line_.image.empty()) line_.image = name;
    if (rest_.size() == 1 && prefix->kind != PrefixKind::launcher) return false;
    if (prefix->kind == PrefixKind::wrapper && !wraps_a_command(*prefix, name)) return false;

    skip(1);
    if (prefix->kind == PrefixKind::launcher) {
      line_.launcher = name;
      launcher_ = prefix;
    }
    if (prefix->kind == PrefixKind::profiler) line_.conditions.push_back(shell::Value::literal(name));
    line_.under_timeout |= name == "timeout";
    read_options(*prefix);
    if (name == "timeout" && !duration_seen_) skip(1);
    if (prefix->kind == PrefixKind::container && name != "shifter") take_image(name);
    return true;
  }

  /// `conda activate` and `command -v` are commands in their own right.
  [[nodiscard]] bool wraps_a_command(const Prefix& prefix, std::string_view name) const {
    const std::string& next = rest_[1].text;
    if (name == "command") return !next.starts_with('-');
    return prefix.subcommands.empty() || shell::among(next, prefix.subcommands);
  }

  void take_image(std::string_view runtime) {
    if (rest_.empty()) return;
    line_.image = shell::base_name(rest_.front().text);
    line_.image_paths.push_back(local_image(runtime, rest_.front()));
    line_.conditions.push_back(rest_.front());
    skip(rest_.size() > 1 && rest_[1].text == "--" ? 2 : 1);
  }

  void read_options(const Prefix& prefix) {
    duration_seen_ = false;
    while (!rest_.empty()) {
      const shell::Value& word = rest_.front();
      if (word.text.starts_with('-') || word.text.starts_with('+')) {
        read_option(prefix);
        continue;
      }
      const bool assigns = word.text.find('=') == shell::name_length(word.text) && word.text.size() > 1;
      const bool operand = !assigns && prefix.kind == PrefixKind::wrapper && looks_like_option_value(word) &&
                           role_of(word.text) == CommandRole::program;
      // An unknown word such as $MPI_FLAGS, with more to follow.
      const bool options = rest_.size() > 1 && word.text.starts_with("${") && word.text.ends_with('}') &&
                           shell::holds_any(word.text, {"FLAGS", "OPT", "ARGS"});
      duration_seen_ |= operand;
      if (assigns || operand || options) {
        line_.conditions.push_back(word);
      } else if (!shell::among(word.text, prefix.subcommands)) {
        return;
      }
      skip(1);
    }
  }

  void read_option(const Prefix& prefix) {
    const shell::Value option = rest_.front();
    skip(1);
    if (option.text == "--") return;
    if (option.text.ends_with("mca") || shell::among(option.text, "-env -genv")) {
      if (rest_.empty()) return;
      shell::Value& setting = line_.conditions.emplace_back(rest_.front());
      skip(1);
      if (setting.text.find('=') == std::string::npos && !rest_.empty()) {
        (setting += shell::Value::literal("=")) += rest_.front();
        skip(1);
      }
      return;
    }

    std::size_t name_end = option.text.find('=');
    std::size_t value_start = name_end + 1;
    const bool glued =
        option.text.size() > 2 && option.text[1] != '-' && option.text.find_first_of("0123456789$") == 2;
    if (glued) name_end = value_start = 2;
    const std::string name = option.text.substr(0, name_end);
    shell::Value value;
    if (name_end != std::string::npos) {
      value = {option.text.substr(value_start), option.origin};
    } else if (!rest_.empty() && takes_next_word(prefix, name)) {
      value = rest_.front();
      skip(1);
    }
    if (name.starts_with("--container") || name == "--image") return note_container_option(name, value);
    if (prefix.kind == PrefixKind::launcher && took_launcher_option(name, value)) return;
    if (!shell::among(prefix.names, "time stdbuf"))
      line_.conditions.push_back({name + '=' + value.text, value.origin});
  }

  bool takes_next_word(const Prefix& prefix, std::string_view option) {
    const shell::Value& next = rest_.front();
    if (shell::among(option, prefix.valued_options)) return true;
    if (prefix.kind == PrefixKind::container)
      return rest_.size() > 1 && named_like_image(rest_[1].text) && !next.text.starts_with('-') &&
             !shell::among(next.text, prefix.subcommands);
    if (shell::among(option, prefix.flags) || shell::among(option, "-v -q --verbose --quiet") ||
        option.starts_with("--no-"))
      return false;
    if (prefix.kind == PrefixKind::launcher &&
        (shell::among(option, kRankOptions) || shell::among(option, kLayoutOptions)))
      return true;
    if (next.text.starts_with('-') || shell::among(next.text, prefix.subcommands) || starts_programs(next) ||
        prefix_named(next.text) != nullptr)
      return false;
    if (looks_like_option_value(next)) return true;
    // The next word is surely the program only if no later one could be.
    for (std::size_t i = 1; i < rest_.size() && !unsure_; ++i) {
      const bool an_options_file = rest_[i - 1].text.starts_with('-') && !extension_of(rest_[i].text).empty();
      unsure_ = may_be_program(rest_[i]) && !an_options_file;
    }
    return false;
  }

  /// False for an option that is part of the work.
  bool took_launcher_option(const std::string& name, const shell::Value& value) {
    const bool sets_ranks = shell::among(name, kRankOptions);
    const auto count = value.certain() ? shell::as_integer(value.text) : std::nullopt;
    if (sets_ranks && count > 0 && count <= std::numeric_limits<std::int32_t>::max()) {
      started_.ranks = static_cast<std::uint32_t>(*count);
    }
    const bool slurms_own =
        value.text.starts_with("${SLURM_") && value.text.find('}') + 1 == value.text.size();
    program_in_a_file_ |= shell::among(name, "--multi-prog --app -configfile");
    line_.heterogeneous |= shell::among(name, "--het-group --pack-group");
    if (sets_ranks || shell::among(name, kLayoutOptions)) {
      if (!slurms_own) line_.layout.push_back({(sets_ranks ? "-n" : name) + ' ' + value.text, value.origin});
    } else if (name == "-x" && value.text.find('=') != std::string::npos) {
      line_.conditions.push_back(value);
    } else if (shell::among(name, "-D --chdir -wdir --wdir -wd")) {
      line_.directory = value;
    } else if (shell::among(name, "-i --input")) {
      line_.standard_input = value;
    } else {
      return shell::among(name, kCosmeticOptions) || (name == "--export" && value.text == "ALL");
    }
    return true;
  }

  void note_container_option(std::string_view name, const shell::Value& value) {
    if (line_.image.empty() || name.ends_with("image")) line_.image = shell::base_name(value.text);
    if (line_.image.empty()) line_.image = "container";
    if (name.ends_with("image") || name == "--container")
      line_.image_paths.push_back(local_image(name, value));
    line_.conditions.push_back(value);
  }

  std::span<const shell::Value> rest_;
  LaunchLine line_;
  Started started_;
  const Prefix* launcher_ = nullptr;
  bool program_in_a_file_ = false;
  bool duration_seen_ = false;
  bool unsure_ = false;
};

}  // namespace

shell::Value local_image(std::string_view taken_by, const shell::Value& image) {
  const bool is_path = shell::among(taken_by, "apptainer singularity ch-run --container") ||
                       named_like_image(image.text) || image.text.find_first_of("./") == 0;
  return is_path && image.text.find_first_of(":#") == std::string::npos ? image : shell::Value{};
}

LaunchLine read_launch_line(std::span<const shell::Value> words) { return LineReader(words).read(); }

}  // namespace skelcast::recognition
