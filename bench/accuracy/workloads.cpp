#include "bench/accuracy/workloads.hpp"

#include <fmt/format.h>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::accuracy {
namespace {

Workload shape(const std::string& name, Kind kind = Kind::shape, bool writes_files = false) {
  const std::string program = test::shell_word(test::built_path("bench/programs/skelcast-shapes").string());
  return {name, kind, writes_files, "true", program + " " + name, "grep -q checksum output"};
}

Workload lammps(const std::string& name, Kind kind, int steps, bool dump = false) {
  const std::string input = test::shell_word(test::source_path("bench/accuracy/melt.lmp").string());
  const std::string command =
      fmt::format("lmp -log none -in {} -var steps {} -var dump {}", input, steps, dump ? "yes" : "no");
  return {name, kind, dump, "true", command, "grep -q 'Loop time' output"};
}

}  // namespace

std::vector<std::string> Workload::environments() const {
  if (kind == Kind::long_run) return {"same", "1gbit"};
  if (writes_files) return {"same", "write-throttle"};
  return {"same", "1gbit", "300mbit", "quota", "cpu-hog", "memory-hog", "two-hogs"};
}

std::vector<Workload> all_workloads() {
  std::vector<Workload> workloads{
      lammps("lammps", Kind::application, 120),
      lammps("lammps-dump", Kind::application, 100, true),
      {"hpcc", Kind::application, false,
       "sed -e '6s/^[0-9]*/1350/' -e '11s/^[0-9]*/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt",
       "hpcc", "grep -q Success=1 hpccoutf.txt && rm hpccoutf.txt"}};
  if (const auto inputs = test::reference_data("workloads")) {
    const std::string folder = test::shell_word(inputs->string());
    workloads.push_back(
        {"espresso", Kind::application, false,
         fmt::format("sed -e 's/^6 6 6/4 4 4/' -e s/ecutwfc=30/ecutwfc=18/ {}/si.in >si.in", folder),
         "pw.x -in si.in", "grep -q 'JOB DONE' output"});
    workloads.push_back(
        {"scalapack", Kind::application, false, fmt::format("sed s/^1000/750/ {}/SEPR.dat >SEPR.dat", folder),
         "/usr/lib/*/scalapack/openmpi-tests/xdsyevr", "grep -Eq '[1-9] tests completed and passed' output"});
  }
  workloads.push_back(shape("clocked", Kind::steady));
  for (const char* name : {"independent", "sort", "wavefront", "solver", "workers"})
    workloads.push_back(shape(name));
  for (const char* name : {"tiles", "checkpoint"}) workloads.push_back(shape(name, Kind::shape, true));
  workloads.push_back(lammps("lammps-1min", Kind::long_run, 2'800));
  workloads.push_back(lammps("lammps-5min", Kind::long_run, 14'000));
  return workloads;
}

}  // namespace skelcast::accuracy
