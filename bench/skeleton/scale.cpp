#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "bench/skeleton/parts.hpp"
#include "skeleton/build.hpp"
#include "skeleton/format.hpp"
#include "tests/skeleton/synthetic/programs.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/trace_files.hpp"
#include "trace/reader.hpp"

namespace skelcast::bench {
namespace {

using skeleton::Rank;

/// Runs the work in a process of its own, and returns that process's peak memory in MiB.
double peak_mebibytes_of(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child == 0) {
    work();
    ::_exit(0);
  }
  int status = 0;
  rusage usage{};
  if (::wait4(child, &status, 0, &usage) != child || status != 0) {
    throw std::runtime_error("a step of the benchmark failed");
  }
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void write_stencil_trace(const std::filesystem::path& directory, Rank ranks,
                         const synthetic::Stencil& stencil) {
  constexpr Rank kRanksAtOnce = 512;
  for (Rank part = 0; part * kRanksAtOnce < ranks; ++part) {
    const auto in_part = [&](Rank rank) { return rank / kRanksAtOnce == part; };
    synthetic::Launch launch(ranks, {}, in_part);
    run_stencil(launch, stencil);
    for (const auto& rank : std::move(launch).finish().ranks) {
      if (in_part(rank.header.rank)) trace::write_rank(directory, rank);
    }
  }
}

void print_build_heading() {
  fmt::print("| Trace | Ranks | Trace, KB | Build, s | Peak, MiB | Windows | Skeleton, KB |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- |\n");
}

void measure_build(std::string_view name, const std::filesystem::path& launch,
                   const std::filesystem::path& file) {
  double mebibytes = 0;
  const double seconds = seconds_of([&] {
    mebibytes = peak_mebibytes_of([&] { skeleton::write_skeleton(file, skeleton::build_skeleton(launch)); });
  });
  std::uintmax_t trace_bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(launch)) trace_bytes += entry.file_size();

  // Reading it back here would count toward the peak memory of later children.
  std::fflush(stdout);
  peak_mebibytes_of([&] {
    const skeleton::Skeleton built = skeleton::read_skeleton(file);
    fmt::print("| {} | {} | {} | {:.2f} | {:.0f} | {} | {:.1f} |\n", name, built.ranks, trace_bytes / 1000,
               seconds, mebibytes, built.windows.size(),
               static_cast<double>(std::filesystem::file_size(file)) / 1000);
    std::fflush(stdout);
  });
}

void measure_stencil(std::string_view name, const synthetic::Stencil& stencil) {
  const test::TemporaryDirectory directory;
  const auto [width, depth, height] = stencil.grid.extents;
  peak_mebibytes_of(
      [&, ranks = width * depth * height] { write_stencil_trace(directory / "launch", ranks, stencil); });
  measure_build(name, directory / "launch", directory / "skeleton");
}

constexpr std::string_view kLennardJones = R"(units lj
atom_style atomic
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify delay 0 every 20 check no
fix 1 all nve
run 400
)";

}  // namespace

void measure_scale() {
  using namespace std::chrono_literals;
  print_build_heading();
  for (const int steps_a_reduction : {10, 0}) {
    for (const Rank side : {4, 16}) {
      measure_stencil(
          steps_a_reduction > 0 ? "3-D stencil, Allreduce every 10 steps" : "3-D stencil, no collectives",
          {.grid = {.extents = {side, side, side}}, .steps_a_reduction = steps_a_reduction});
    }
  }
  measure_stencil("Ring, 100,000 steps of 100 us",
                  {.grid = {.extents = {4, 1, 1}}, .steps = 100'000, .work = 100us});
  measure_stencil("Ring, 100,000 steps of 2 s",
                  {.grid = {.extents = {4, 1, 1}}, .steps = 100'000, .work = 2s});
}

void measure_lammps() {
  const test::TemporaryDirectory directory;
  test::output_of(
      fmt::format("{} -x LD_PRELOAD={} -x SKELCAST_TRACE_DIR={} lmp -log none -in {}", test::mpirun(2),
                  test::shell_word(test::built_path("lib/skelcast/libskelcast-preload.so").string()),
                  test::shell_word((directory / "traces").string()),
                  test::shell_word(directory.write("in.lj", kLennardJones).string())));
  print_build_heading();
  measure_build("LAMMPS, 32,000 atoms, 400 steps", trace::list_launches(directory / "traces").at(0),
                directory / "skeleton");
}

}  // namespace skelcast::bench
