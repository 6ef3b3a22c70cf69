// skelcast-survey: what the daemon's survey jobs run. It measures a node or some links, and writes a report.
#include <fmt/format.h>
#include <mpi.h>

#include <exception>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "replayer/survey/links.hpp"
#include "replayer/survey/node.hpp"

namespace {

using namespace skelcast;

constexpr const char* kUsage = R"(Usage: skelcast-survey node REPORT
       LAUNCHER skelcast-survey links REPORT NODE NODE [NODE NODE]...

Measures this node, or the link between each pair of nodes, and writes REPORT.
skelcastd runs it in Slurm jobs; ask for that with `skelcast nodes survey`.
)";

void survey_links(const std::string& report_path, std::span<const std::string> ends) {
  MPI_Init(nullptr, nullptr);
  if (const auto report = replayer::survey::measure_links(ends)) {
    core::replace_file(report_path, core::encode_survey_report(*report));
  }
  MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    if (words.size() == 2 && words[0] == "node") {
      core::replace_file(words[1], core::encode_survey_report(replayer::survey::measure_node()));
    } else if (words.size() >= 4 && words.size() % 2 == 0 && words[0] == "links") {
      survey_links(words[1], std::span(words).subspan(2));
    } else {
      const bool asked = words.size() == 1 && (words[0] == "--help" || words[0] == "-h");
      fmt::print(asked ? stdout : stderr, "{}", kUsage);
      return asked ? 0 : 2;
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "skelcast-survey: {}\n", error.what());
    return 1;
  }
  return 0;
}
