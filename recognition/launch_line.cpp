#include "recognition/launch_line.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <utility>

#include "recognition/command_roles.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition {
namespace {

enum class PrefixKind : std::uint8_t { launcher, wrapper, profiler, container };

/// A command that runs the command after it.
struct Prefix {
  PrefixKind kind;
  std::string_view names;
  /// Its options whose value is the next word. For any other option, the next word's looks decide.
  std::string_view valued_options;
  /// Words that come between its name and the command.
  std::string_view subcommands;
};

constexpr std::array<Prefix, 13> kPrefixes = {{
    {PrefixKind::launcher, "srun",
     "-A -B -c -C -d -D -e -G -i -J -L -m -M -n -N -o -p -q -r -S -t -T -w -x --account --chdir --constraint "
     "--cpu-bind --cpu_bind --distribution --error --exclude --export --gpu-bind --gres --hint --input "
     "--job-name "
     "--mem-bind --mpi --nodelist --output --partition --qos --container --container-image --container-name",
     ""},
    {PrefixKind::launcher,
     "mpirun mpiexec mpiexec.hydra mpirun.openmpi mpiexec.openmpi mpirun.mpich mpiexec.mpich mpiexec_mpt "
     "orterun "
     "prterun oshrun mpprun ibrun aprun jsrun charmrun",
     "-n -np --np -c -N -x -H -f -host --host -hosts -hostfile --hostfile -machinefile --machinefile -rf "
     "--rankfile -map-by --map-by -bind-to --bind-to -rank-by --rank-by -wdir --wdir -wd -path --path "
     "--prefix "
     "-bootstrap -launcher -iface -envlist -genvlist --app -configfile --output-filename --cpu-bind -cc",
     ""},
    {PrefixKind::wrapper, "time", "-o -f --output --format", ""},
    {PrefixKind::wrapper, "env exec nohup setsid nice ionice chrt command builtin", "-u -C -a", ""},
    {PrefixKind::wrapper, "stdbuf", "-i -o -e", ""},
    {PrefixKind::wrapper, "timeout", "-s -k --signal --kill-after", ""},
    {PrefixKind::wrapper, "numactl taskset hwloc-bind likwid-pin", "-i --interleave", ""},
    {PrefixKind::wrapper, "conda mamba micromamba uv pixi poetry", "-n --name -p --prefix", "run"},
    {PrefixKind::profiler, "perf nsys", "-e -o -t --output --trace", "stat record profile"},
    {PrefixKind::profiler, "valgrind strace ltrace gdb ncu hpcrun tau_exec eztrace scalasca perf-report",
     "-e -o -t -T -ex", ""},
    {PrefixKind::container, "apptainer singularity",
     "-B --bind -H --home --pwd --cwd -W --workdir -o --overlay -S --scratch --env --env-file --app",
     "exec run"},
    {PrefixKind::container, "docker podman podman-hpc udocker sarus enroot ch-run",
     "-v --volume -w --workdir -e --env -u --user --name --network --gpus --entrypoint -b --bind -m --mount",
     "run start exec"},
    {PrefixKind::container, "shifter", "--image -V --volume -m --module", ""},
}};

constexpr std::string_view kRankOptions = "-n -np --np --n --ntasks";
constexpr std::string_view kLayoutOptions =
    "-N --nodes -c --cpus-per-task --ntasks-per-node -ppn -npernode --npernode -perhost";

bool names_container_image(std::string_view word) {
  return shell::among(extension_of(word), "sif simg sqsh");
}

/// A count, a list, a setting or a duration, none of which names a program.
bool looks_like_option_value(const shell::Value& word) {
  const std::string& text = word.text;
  if (!word.readable())
    return (word.origin.allocation || word.origin.job) && text.find('/') == std::string::npos;
  if (names_container_image(text) || text.find("://") != std::string::npos) return false;
  const bool numeric = !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0 &&
                       text.find_first_not_of("0123456789.-xsmhdKMGf") == std::string::npos;
  return numeric || text.find_first_of(",=:") != std::string::npos;
}

/// Sites put their launcher in a variable such as $MPIEXEC.
bool is_launcher_variable(const shell::Value& word) {
  constexpr std::array<std::string_view, 5> kHints = {"MPIRUN", "MPIEXEC", "MPI_RUN", "SRUN", "LAUNCH"};
  return word.text.starts_with("${") && word.text.ends_with('}') && word.origin.submission &&
         std::ranges::any_of(
             kHints, [&](std::string_view hint) { return word.text.find(hint) != std::string::npos; });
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
    line_.started.push_back(std::move(started_));
  }

  bool take_prefix() {
    const shell::Value& word = rest_.front();
    const std::string name(shell::base_name(word.text));
    if (names_container_image(name)) {
      line_.image = name;
      line_.image_paths.push_back(word.text == name ? shell::Value{} : word);
    }
    if (is_launcher_variable(word)) return take_launcher_variable();

    const auto* prefix =
        std::ranges::find_if(kPrefixes, [&](const Prefix& each) { return shell::among(name, each.names); });
    if (prefix == kPrefixes.end()) return false;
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

  bool take_launcher_variable() {
    launcher_ = &kPrefixes[1];
    line_.launcher = "mpirun";
    skip(1);
    read_options(*launcher_);
    return true;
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
      if (word.text.find('=') == shell::name_length(word.text) && word.text.size() > 1) {
        line_.conditions.push_back(word);
      } else if (prefix.kind == PrefixKind::wrapper && looks_like_option_value(word)) {
        duration_seen_ = true;
      } else if (!shell::among(word.text, prefix.subcommands) && !holds_options(word)) {
        return;
      }
      skip(1);
    }
  }

  /// An unknown word such as $MPI_FLAGS, with more to follow.
  [[nodiscard]] bool holds_options(const shell::Value& word) const {
    constexpr std::array<std::string_view, 3> kHints = {"FLAGS", "OPT", "ARGS"};
    return rest_.size() > 1 && word.text.starts_with("${") && word.text.ends_with('}') &&
           std::ranges::any_of(
               kHints, [&](std::string_view hint) { return word.text.find(hint) != std::string::npos; });
  }

  void read_option(const Prefix& prefix) {
    const shell::Value option = rest_.front();
    skip(1);
    if (option.text == "--") return;
    if (option.text.ends_with("mca") || shell::among(option.text, "-env -genv")) {
      const bool one_word = !rest_.empty() && rest_.front().text.find('=') != std::string::npos;
      const auto setting = rest_.first(std::min<std::size_t>(one_word ? 1 : 2, rest_.size()));
      line_.layout.push_back(shell::joined(setting));
      skip(setting.size());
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
    if (prefix.kind == PrefixKind::launcher) note_launcher_option(name, value);
    if (name.starts_with("--container") || name == "--image") note_container_option(name, value);
  }

  [[nodiscard]] bool takes_next_word(const Prefix& prefix, std::string_view option) const {
    if (shell::among(option, prefix.valued_options)) return true;
    if (prefix.kind == PrefixKind::wrapper || prefix.kind == PrefixKind::container) return false;
    return shell::among(option, kRankOptions) || shell::among(option, kLayoutOptions) ||
           looks_like_option_value(rest_.front());
  }

  void note_launcher_option(const std::string& name, const shell::Value& value) {
    const bool sets_ranks = shell::among(name, kRankOptions);
    const auto count = value.certain() ? shell::as_integer(value.text) : std::nullopt;
    if (sets_ranks && count > 0 && count <= std::numeric_limits<std::int32_t>::max()) {
      started_.ranks = static_cast<std::uint32_t>(*count);
    }
    const bool slurms_own =
        value.text.starts_with("${SLURM_") && value.text.find('}') + 1 == value.text.size();
    if ((sets_ranks || shell::among(name, kLayoutOptions)) && !slurms_own) {
      line_.layout.push_back({(sets_ranks ? "-n" : name) + ' ' + value.text, value.origin});
    }
    if (name == "-x" && value.text.find('=') != std::string::npos) line_.conditions.push_back(value);
    if (shell::among(name, "-D --chdir -wdir --wdir -wd")) line_.directory = value;
    if (shell::among(name, "--multi-prog --app -configfile")) program_in_a_file_ = true;
    line_.heterogeneous |= shell::among(name, "--het-group --pack-group");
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
};

}  // namespace

shell::Value local_image(std::string_view taken_by, const shell::Value& image) {
  const bool is_path = shell::among(taken_by, "apptainer singularity ch-run --container") ||
                       names_container_image(image.text) || image.text.find_first_of("./") == 0;
  return is_path && image.text.find_first_of(":#") == std::string::npos ? image : shell::Value{};
}

LaunchLine read_launch_line(std::span<const shell::Value> words) { return LineReader(words).read(); }

}  // namespace skelcast::recognition
