#include "recognition/command_roles.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>
#include <utility>

#include "recognition/shell/value.hpp"

namespace skelcast::recognition {
namespace {

constexpr std::array<std::pair<CommandRole, std::string_view>, 8> kCommandRoles = {{
    {CommandRole::shell, "sh bash dash ksh zsh csh tcsh eval"},
    {CommandRole::source, "source ."},
    {CommandRole::modules, "module ml spack conda mamba micromamba activate workon uenv"},
    {CommandRole::utility,
     "ln make gmake cmake ninja configure cc c++ gcc g++ gfortran clang clang++ icc icpc icx icpx ifort ifx "
     "ftn CC nvcc mpicc mpicxx mpic++ mpiCC mpif77 mpif90 mpifort mpiicc mpiifort pip pip3 virtualenv git "
     "patch cp mv rsync scp sbcast sgather tar zip unzip gzip gunzip pigz bzip2 bunzip2 xz unxz zstd curl "
     "wget dd xargs parallel"},
    {CommandRole::editor, "sed awk gawk sort uniq shuf m4 find dos2unix"},
    {CommandRole::chore, "tee rm rmdir touch lfs alias sleep break continue"},
    {CommandRole::filter,
     "cat grep egrep head tail cut tr paste envsubst zcat tac nl rev column jq ls wc diff cmp md5sum "
     "sha256sum"},
    {CommandRole::cosmetic,
     ": true false test [ [[ echo printf shopt export ulimit umask trap wait kill pkill killall jobs disown "
     "hash unalias read mapfile readarray getopts pwd mkdir chmod chown chgrp sync date hostname uname "
     "whoami "
     "id env printenv which type command ldd file stat df du free lscpu lstopo nproc uptime ps top vmstat "
     "iostat nvidia-smi rocm-smi numactl seq expr bc yes basename dirname realpath readlink mktemp uuidgen "
     "mail mailx sendmail logger quota deactivate sbatch scancel scontrol squeue sinfo sacct sstat seff "
     "skelcast exec time getconf getent lsb_release sysctl tput clear times pgrep tree ompi_info"},
}};

}  // namespace

CommandRole role_of(std::string_view command_name) {
  for (const auto& [role, names] : kCommandRoles) {
    if (shell::among(command_name, names)) return role;
  }
  return named_like_script(command_name) ? CommandRole::shell : CommandRole::program;
}

bool is_interpreter(std::string_view command_name) {
  const std::string_view unversioned = command_name.substr(0, command_name.find_first_of("0123456789"));
  return shell::among(unversioned, "python pypy ipython Rscript R julia perl ruby lua node octave java");
}

bool sets_up_environment(std::string_view path) {
  if (path.starts_with("/etc/") || path.starts_with("/opt/") || path.starts_with("/usr/")) return true;
  const std::string name = boost::to_lower_copy(std::string(shell::base_name(path)));
  return name.ends_with("rc") || shell::holds_any(name, {"activate", "conda", "env", "init", "module",
                                                         "profile", "setup", "spack", "vars"});
}

bool named_like_output(std::string_view path) {
  const std::string name = boost::to_lower_copy(std::string(shell::base_name(path)));
  return shell::among(extension_of(name), "log out err stdout stderr output tmp bak swp pyc") ||
         shell::among(name.substr(0, name.find_first_of("._-")), "log logs out output outputs slurm core") ||
         name.ends_with('~') || name.ends_with('#');
}

bool named_like_script(std::string_view path) {
  return shell::among(extension_of(path), "sh bash csh tcsh ksh zsh sbatch slurm");
}

bool named_like_source(std::string_view path) {
  return shell::among(extension_of(path), "py jl r pl rb lua js") &&
         path.find_first_of("@:= ") == std::string_view::npos;
}

bool named_like_image(std::string_view path) { return shell::among(extension_of(path), "sif simg sqsh"); }

std::string extension_of(std::string_view path) {
  const std::string_view name = shell::base_name(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string()
                                       : boost::to_lower_copy(std::string(name.substr(dot + 1)));
}

std::string letters_of(std::string_view text) {
  std::string letters;
  for (const char each : text) {
    const auto character = static_cast<unsigned char>(each);
    if (std::isalnum(character) != 0) letters += static_cast<char>(std::tolower(character));
  }
  return letters;
}

}  // namespace skelcast::recognition
