// The programs whose times are predicted, and the emulated machines that they are predicted for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace skelcast::accuracy {

enum class Kind : std::uint8_t {
  application,  ///< A packaged program.
  serial,       ///< A packaged program without MPI.
  shape,        ///< One of bench/programs.
  steady,       ///< A shape that is timed by the clock, so that its runs hardly differ.
  long_run,     ///< A minute or more, for the cost of a probe. Measured only when named.
};

struct Workload {
  std::string name;
  Kind kind = Kind::shape;
  bool writes_files = false;
  std::string preparation;  ///< Shell commands that put its inputs into the current directory.
  std::string command;
  std::string
      check;  ///< A shell command that fails if the run, whose output is in `output`, skipped its work.
  /// The replay of computing was chosen by its errors, so those say little of other programs.
  bool shaped_the_method = false;

  /// The words before the program.
  [[nodiscard]] std::string launcher(const std::string& environment) const;
  /// In the order of the table.
  [[nodiscard]] std::vector<std::string> environments() const;
};

/// `other-model` is reported for each model that recorded, as this and its name, so that errors do not
/// cancel.
inline constexpr std::string_view kFromModel = "from ";

/// Whether the environment treats kinds of instruction differently.
[[nodiscard]] bool is_other_cpu(const std::string& environment);

/// Those whose input is in the reference data are left out when it is absent.
/// `length` multiplies the work, so that a faster machine can also be given runs of a few seconds.
[[nodiscard]] std::vector<Workload> all_workloads(double length = 1);

}  // namespace skelcast::accuracy
