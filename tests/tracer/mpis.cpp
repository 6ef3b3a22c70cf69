#include "tests/tracer/mpis.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {

std::string Mpi::launcher(int ranks) const {
  if (abi == trace::MpiAbi::mpich)
    return fmt::format("{} -n {}", prefix.empty() ? "mpirun.mpich" : shell_word(prefix + "/bin/mpiexec"),
                       ranks);
  if (prefix.empty()) return mpirun(ranks);
  return fmt::format(
      "{}/bin/mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,sm -np {}",
      shell_word(prefix), ranks);
}

std::string Mpi::compile(std::string_view sources, const std::string& output) const {
  const bool mpich = abi == trace::MpiAbi::mpich;
  const std::string package = mpich ? "mpich" : "ompi-c";
  const std::string headers = mpich || prefix.empty() ? "$(pkg-config --cflags " + package + ")"
                                                      : "-I" + shell_word(prefix + "/include");
  const std::string libraries =
      prefix.empty() ? "$(pkg-config --libs " + package + ")"
                     : fmt::format("{0}/libmpi.so -Wl,-rpath,{0}", shell_word(prefix + "/lib"));
  return fmt::format("cc -w -fopenmp {} {}/{} {} -o {}", headers,
                     shell_word(source_path("tests/tracer/programs").string()), sources, libraries, output);
}

std::string Mpi::scenarios() const {
  if (prefix.empty()) return test_program(abi == trace::MpiAbi::mpich ? "scenarios-mpich" : "scenarios");
  static const TemporaryDirectory built;
  const std::string program = built / fmt::format("scenarios-{}", std::hash<std::string>{}(prefix));
  if (!std::filesystem::exists(program))
    output_of(compile("{main,messages,collectives,files,processes,limits}.c", shell_word(program)));
  return shell_word(program);
}

std::string Mpi::scenario(std::string_view name, int ranks) const {
  return fmt::format("{} {} {}", launcher(ranks), scenarios(), name);
}

std::string Mpi::library() const {
  return output_of("ldd " + scenarios() + R"( | awk '/libmpi(ch)?\.so/ { printf "%s", $3 }')");
}

std::vector<Mpi> every_mpi() {
  std::vector<Mpi> all{Mpi{}, kMpich};
  if (const char* prefix = std::getenv("SKELCAST_TEST_CONDA")) all.push_back({.prefix = prefix});
  const char* others = std::getenv("SKELCAST_TEST_MPICH");
  std::istringstream prefixes{others == nullptr ? "" : others};
  for (std::string prefix; std::getline(prefixes, prefix, ':');)
    all.push_back({trace::MpiAbi::mpich, prefix});
  return all;
}

}  // namespace skelcast::test
