#include "bench/tracer/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/support/trace_files.hpp"
#include "trace/reader.hpp"

namespace skelcast::tracer_bench {
namespace {

std::string in_front_of_program(Tool tool) {
  const std::string shim = test::shell_word(test::built_path("lib/skelcast/libskelcast-preload.so").string());
  if (tool == Tool::skelcast) return fmt::format("-x LD_PRELOAD={} -x SKELCAST_TRACE_DIR=$PWD/traces", shim);
  if (tool == Tool::monitor)
    return fmt::format(
        "-x LD_PRELOAD={} -x SKELCAST_TRACE_DIR=$PWD/traces -x SKELCAST_STAGE_DIR=$PWD/traces -x "
        "SLURM_SKELCAST_MARKERS={}",
        shim, ~core::kWatchedMarkers);
  return tool == Tool::eztrace ? "eztrace -t openmpi -o traces" : "";
}

}  // namespace

std::string launcher(int ranks) { return fmt::format("mpirun.openmpi --allow-run-as-root -np {}", ranks); }

std::string load(const std::string& loop, std::int64_t turns) {
  return fmt::format("{} {} {}", test::shell_word(test::built_path("bench/tracer/tracer-load").string()),
                     loop, turns);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Launch::Launch(Tool tool, const std::string& program, const std::string& preparation, int ranks) {
  test::Finished finished = run("mkdir traces && " + preparation);
  if (finished.status == 0) {
    finished = run(fmt::format("{} {} {} >output", launcher(ranks), in_front_of_program(tool), program));
  }
  if (finished.status != 0) throw std::runtime_error{fmt::format("{} failed: {}", program, finished.err)};
  seconds_ = finished.wall.count();
}

test::Finished Launch::run(const std::string& command) const {
  return test::run(fmt::format("cd {} && {}", test::shell_word(directory_.path().string()), command));
}

double Launch::nanoseconds_a_turn() const {
  return std::stod(run("awk '/^measured/ { print $2 }' output").out);
}

double Launch::peak_resident_mebibytes() const {
  return std::stod(run("awk '/^measured/ { print $3 }' output").out) / 1024;
}

double Launch::trace_mebibytes() const { return std::stod(run("du -sb traces").out) / (1 << 20); }

trace::Trace Launch::trace() const {
  return trace::read_launch(trace::list_launches(directory_ / "traces").at(0));
}

}  // namespace skelcast::tracer_bench
