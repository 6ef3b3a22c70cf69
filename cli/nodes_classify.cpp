// `skelcast nodes classify`: groups hwloc topology files by their hardware.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/nodes.hpp"
#include "clustering/distinction.hpp"
#include "clustering/topology.hpp"
#include "core/files.hpp"
#include "core/hostlist.hpp"

namespace skelcast::cli {
namespace {

std::string node_name_of(const std::filesystem::path& file) {
  const std::string extension = file.extension();
  return extension == ".xml" || extension == ".XML" ? file.stem() : file.filename();
}

clustering::Hardware read_topology(const std::string& file) {
  const std::string xml = core::read_file(file, clustering::kMaxTopologyBytes);
  try {
    return clustering::hardware_from_xml(xml);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot read the topology {}: {}", file, error.what()));
  }
}

std::vector<clustering::CataloguedClass> classify_files(const std::vector<std::string>& files) {
  std::map<std::string, std::string, clustering::NameOrder> file_of;
  for (const std::string& file : files) {
    const auto [entry, is_new] = file_of.emplace(node_name_of(file), file);
    if (is_new || entry->second == file) continue;
    throw std::runtime_error(
        fmt::format("{} and {} both stand for the node {}; name each file after its node", entry->second,
                    file, entry->first));
  }
  std::vector<std::string> names;
  std::vector<clustering::Hardware> machines;
  for (const auto& [name, file] : file_of) {
    names.push_back(name);
    machines.push_back(read_topology(file));
  }

  std::vector<clustering::CataloguedClass> classes;
  for (const clustering::Members& members : clustering::group_by_hardware(machines)) {
    // A file that records no devices says nothing about those of its class.
    const auto recorded = std::ranges::find_if(
        members, [&](std::size_t member) { return machines[member].devices.has_value(); });
    const clustering::Hardware& hardware = machines[recorded != members.end() ? *recorded : members.front()];
    const core::NodeClassId id{static_cast<std::uint32_t>(classes.size() + 1)};
    core::NodeClass node_class{.name = clustering::automatic_name(id),
                               .hardware = clustering::describe(hardware)};
    for (const std::size_t member : members) node_class.nodes.push_back(names[member]);
    classes.push_back({.published = std::move(node_class), .reference_hardware = hardware});
  }
  for (auto& each : classes) each.published.distinction = clustering::distinguish(each, classes);
  return classes;
}

int print_classified(const std::vector<clustering::CataloguedClass>& classes, const Output& output) {
  nlohmann::json list = nlohmann::json::array();
  Table table{.header = {"Class", "Nodes", "Hardware", "Nearest"}};
  for (const clustering::CataloguedClass& each : classes) {
    const core::NodeClass& node_class = each.published;
    list.push_back({{"class", node_class.name},
                    {"nodes", node_class.nodes},
                    {"hardware", node_class.hardware},
                    {"distinction", node_class.distinction}});
    table.rows.push_back({node_class.name, core::compress_hostlist(node_class.nodes), node_class.hardware,
                          node_class.distinction.empty() ? "-" : node_class.distinction});
  }
  if (output.json) {
    print_json({{"classes", list}});
  } else {
    output.print(table);
  }
  return 0;
}

}  // namespace

void declare_nodes_classify(Options options) {
  auto files = options.argument<std::vector<std::string>>("XML", "Files from `lstopo --of xml`, one a node");
  options.examples({"skelcast nodes classify topologies/*.xml"});
  options.runs([=](const Output& output) { return print_classified(classify_files(*files), output); });
}

}  // namespace skelcast::cli
