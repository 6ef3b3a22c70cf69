// Surveys eight emulated nodes of a private Slurm again and again, and counts how often the planted classes
// come out. Names are interleaved, so that they give nothing away.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/hostlist.hpp"
#include "tests/cluster/harness/cluster.hpp"

namespace {

using namespace skelcast;

constexpr int kSurveys = 10;
constexpr const char* kNodes =
    "--node n1 --node n2,quota=50 --node n3,link=500mbit --node 'n4,topology=pack:2 core:4 pu:1' "
    "--node n5 --node n6,quota=50 --node n7,link=500mbit --node 'n8,topology=pack:2 core:4 pu:1'";
constexpr const char* kPlanted = "class1=n[1,5] class2=n[2,6] class3=n[3,7] class4=n[4,8]";

}  // namespace

int main() {
  if (!test::can_run_clusters()) return 0;
  const auto cluster = test::Cluster::start(kNodes);
  int right = 0;
  fmt::print("| Survey | Classes | Generations | Outliers | Seconds |\n| --- | --- | --- | --- | --- |\n");
  for (int survey = 1; survey <= kSurveys; ++survey) {
    // The cluster's own first survey counts too, but is not timed.
    const test::Finished run =
        cluster.run(survey == 1 ? "skelcast nodes list --json" : "skelcast nodes survey --json", "root");
    const auto answer = nlohmann::json::parse(run.out);
    std::vector<std::string> classes;
    std::vector<int> generations;
    std::size_t outliers = 0;
    for (const auto& node_class : answer.at("classes")) {
      classes.push_back(node_class.at("class").get<std::string>() + "=" +
                        core::compress_hostlist(node_class.at("nodes")));
      generations.push_back(node_class.at("generation"));
      outliers += node_class.at("outliers").size();
    }
    const std::string found = fmt::format("{}", fmt::join(classes, " "));
    if (found == kPlanted && outliers == 0) ++right;
    fmt::print("| {} | {} | {} | {} | {} |\n", survey, found, fmt::join(generations, " "), outliers,
               survey == 1 ? "" : fmt::format("{:.0f}", run.wall.count()));
    std::fflush(stdout);
  }
  fmt::print("\nThe planted classes, with their first ids, in {} of {} surveys.\n\n{}\n", right, kSurveys,
             cluster.ask("skelcast nodes list"));
}
