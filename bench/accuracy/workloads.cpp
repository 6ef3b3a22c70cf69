#include "bench/accuracy/workloads.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/accuracy/serial_workloads.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::accuracy {
namespace {

Workload shape(const std::string& name, double length, Kind kind = Kind::shape, bool writes_files = false) {
  const std::string program = test::shell_word(test::built_path("bench/programs/skelcast-shapes").string());
  const std::string command = fmt::format("{} {} {}", program, name, length);
  return {name, kind, writes_files, "true", command, "grep -q checksum output"};
}

Workload lammps(const std::string& name, Kind kind, double steps, bool dump = false) {
  const std::string input = test::shell_word(test::source_path("bench/accuracy/melt.lmp").string());
  const std::string command = fmt::format("/usr/bin/lmp -log none -in {} -var steps {:.0f} -var dump {}",
                                          input, steps, dump ? "yes" : "no");
  return {name, kind, dump, "true", command, "grep -q 'Loop time' output", true};
}

}  // namespace

bool is_other_cpu(const std::string& environment) {
  return environment == "qemu" || environment == "no-store-bypass" || environment.starts_with(kFromModel);
}

std::string Workload::launcher(const std::string& environment) const {
  return std::string{kind == Kind::serial ? "" : "mpirun -np 2"} +
         (environment == "qemu" ? " qemu-x86_64 -cpu max" : "");
}

std::vector<std::string> Workload::environments() const {
  if (kind == Kind::long_run) return {"same", "1gbit"};
  if (writes_files) return {"same", "write-throttle"};
  if (kind == Kind::serial) return {"same", "qemu", "no-store-bypass", "other-model"};
  if (kind == Kind::application)
    return {"same",       "1gbit",    "300mbit", "quota",          "cpu-hog",
            "memory-hog", "two-hogs", "qemu",    "no-store-bypass"};
  return {"same", "1gbit", "300mbit", "quota", "cpu-hog", "memory-hog", "two-hogs"};
}

std::vector<Workload> all_workloads(double length) {
  // Dense matrices and grids of k-points cost the cube of their side.
  const double growth = std::cbrt(length);
  std::vector<Workload> workloads{
      lammps("lammps", Kind::application, 120 * length),
      lammps("lammps-dump", Kind::application, 100 * length, true),
      {"hpcc", Kind::application, false,
       fmt::format(
           "sed -e '6s/^[0-9]*/{:.0f}/' -e '11s/^[0-9]*/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt "
           ">hpccinf.txt",
           1350 * growth),
       "/usr/bin/hpcc", "grep -q Success=1 hpccoutf.txt && rm hpccoutf.txt"}};
  if (const auto inputs = test::reference_data("workloads")) {
    const std::string folder = test::shell_word(inputs->string());
    workloads.push_back(
        {"espresso", Kind::application, false,
         fmt::format(
             "sed -e 's/^6 6 6/{0:.0f} {0:.0f} {0:.0f}/' -e s/ecutwfc=30/ecutwfc=18/ {1}/si.in >si.in",
             4 * growth, folder),
         "/usr/bin/pw.x -in si.in", "grep -q 'JOB DONE' output"});
    workloads.push_back({"scalapack", Kind::application, false,
                         fmt::format("sed s/^1000/{:.0f}/ {}/SEPR.dat >SEPR.dat", 750 * growth, folder),
                         "/usr/lib/*/scalapack/openmpi-tests/xdsyevr",
                         "grep -Eq '[1-9] tests completed and passed' output"});
  }
  std::ranges::move(serial_workloads(length), std::back_inserter(workloads));
  workloads.push_back(shape("clocked", 1, Kind::steady));
  for (const char* name : {"independent", "sort", "wavefront", "solver", "workers"})
    workloads.push_back(shape(name, length));
  for (const char* name : {"tiles", "checkpoint"})
    workloads.push_back(shape(name, length, Kind::shape, true));
  workloads.push_back(lammps("lammps-1min", Kind::long_run, 2'800 * length));
  workloads.push_back(lammps("lammps-5min", Kind::long_run, 14'000 * length));
  return workloads;
}

}  // namespace skelcast::accuracy
