// How well and how cheaply 20 planted classes are found, beside grouping by CPU model alone.
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "tests/clustering/planted.hpp"

namespace {

using namespace skelcast;
using Labels = std::map<std::string, std::string>;

constexpr std::uint64_t kSeeds = 5;
constexpr double kOutlierShare = 0.01;

struct Scenario {
  const char* name;
  std::size_t nodes;
  test::Noise noise;
  bool shuffled_names;
};

/// Ten kinds of hardware on five CPU models. Four come in two speeds, three in two racks, and one in both.
std::vector<test::PlantedNode> planted_classes() {
  std::vector<test::PlantedNode> classes;
  for (int kind = 0; kind < 10; ++kind) {
    const auto hardware = test::machine(fmt::format("Model {}", kind % 5), 32, kind < 5 ? 256 : 512);
    for (int speeds = 0; speeds < (kind <= 4 ? 2 : 1); ++speeds) {
      for (int rack = 0; rack < (kind >= 4 && kind <= 7 ? 2 : 1); ++rack) {
        classes.push_back({.hardware = hardware, .speed = speeds == 0 ? 1 : 0.6, .rack = rack});
      }
    }
  }
  return classes;
}

struct Planting {
  test::PlantedCluster cluster;
  Labels truth{};
  std::set<std::string> outliers{};
};

/// The largest class is three times the smallest. An outlier runs at 25 to 60% of its class's speed.
Planting plant(const Scenario& scenario, std::uint64_t seed) {
  const std::vector<test::PlantedNode> classes = planted_classes();
  std::mt19937_64 random(seed);
  std::vector<double> shares(classes.size());
  for (double& share : shares) share = std::uniform_real_distribution(1.0, 3.0)(random);
  std::discrete_distribution<std::size_t> draw_class(shares.begin(), shares.end());
  std::vector<std::size_t> labels(scenario.nodes);
  for (std::size_t& label : labels) label = draw_class(random);
  if (!scenario.shuffled_names) std::ranges::sort(labels);

  Planting planting{test::PlantedCluster(scenario.noise, seed)};
  for (const std::size_t label : labels) {
    planting.cluster.add(1, classes[label]);
    auto& [name, node] = *planting.cluster.nodes.rbegin();
    planting.truth[name] = std::to_string(label);
    if (!std::bernoulli_distribution(kOutlierShare)(random)) continue;
    node.speed *= std::uniform_real_distribution(0.25, 0.6)(random);
    planting.outliers.insert(name);
  }
  return planting;
}

double adjusted_rand_index(const Labels& truth, const Labels& found) {
  std::map<std::pair<std::string, std::string>, double> cells;
  std::map<std::string, double> rows;
  std::map<std::string, double> columns;
  for (const auto& [node, label] : truth) {
    ++cells[{label, found.at(node)}];
    ++rows[label];
    ++columns[found.at(node)];
  }
  const auto pairs_within = [](const auto& counts) {
    double pairs = 0;
    for (const auto& [key, count] : counts) pairs += count * (count - 1) / 2;
    return pairs;
  };
  const auto nodes = static_cast<double>(truth.size());
  const double by_chance = pairs_within(rows) * pairs_within(columns) / (nodes * (nodes - 1) / 2);
  return (pairs_within(cells) - by_chance) / ((pairs_within(rows) + pairs_within(columns)) / 2 - by_chance);
}

struct Score {
  double rand_index = 0;
  double baseline_rand_index = 0;
  std::size_t classes = 0;
  std::size_t outliers_planted = 0;
  std::size_t outliers_found = 0;
  std::size_t false_outliers = 0;
  std::size_t pairs = 0;
  double seconds = 0;
};

Score survey_and_score(Planting planting) {
  const auto start = std::chrono::steady_clock::now();
  const auto classes = clustering::classify(planting.cluster.survey(), {}, {}).published();
  Score score{.classes = classes.size(),
              .outliers_planted = planting.outliers.size(),
              .pairs = planting.cluster.pairs_measured,
              .seconds = core::Seconds(std::chrono::steady_clock::now() - start).count()};

  Labels found;
  for (const core::NodeClass& node_class : classes) {
    for (const std::string& node : node_class.nodes) found[node] = node_class.name;
    for (const std::string& node : node_class.outliers) {
      ++(planting.outliers.contains(node) ? score.outliers_found : score.false_outliers);
    }
  }
  Labels by_model;
  for (const auto& [name, node] : planting.cluster.nodes) by_model[name] = node.hardware.cpu_model;
  score.rand_index = adjusted_rand_index(planting.truth, found);
  score.baseline_rand_index = adjusted_rand_index(planting.truth, by_model);
  return score;
}

void print_row(const Scenario& scenario) {
  std::vector<Score> scores;
  Score sum;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const Score& score = scores.emplace_back(survey_and_score(plant(scenario, seed)));
    sum.rand_index += score.rand_index;
    sum.baseline_rand_index += score.baseline_rand_index;
    sum.outliers_planted += score.outliers_planted;
    sum.outliers_found += score.outliers_found;
    sum.false_outliers += score.false_outliers;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto [fewest, most] = std::ranges::minmax(scores, {}, &Score::classes);
  fmt::print("| {} | {} | {:.4f} ({:.4f}) | {:.3f} | {}-{} | {} of {}, {} false | {} | {:.2f} | {} |\n",
             scenario.nodes, scenario.name, sum.rand_index / kSeeds,
             std::ranges::min(scores, {}, &Score::rand_index).rand_index, sum.baseline_rand_index / kSeeds,
             fewest.classes, most.classes, sum.outliers_found, sum.outliers_planted, sum.false_outliers,
             std::ranges::max(scores, {}, &Score::pairs).pairs,
             std::ranges::max(scores, {}, &Score::seconds).seconds, usage.ru_maxrss / 1024);
}

}  // namespace

int main() {
  fmt::print(
      "| Nodes | Case | ARI, mean (worst) | By CPU model | Classes | Outliers found | Pairs | Seconds | MiB "
      "|\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const std::size_t nodes : {1000, 10000}) {
    print_row({"10% noise on each figure", nodes, {.each_figure = 0.1}, false});
    print_row({"the same, names shuffled", nodes, {.each_figure = 0.1}, true});
    print_row({"10% noise on the whole node", nodes, {.whole_node = 0.1}, false});
  }
}
