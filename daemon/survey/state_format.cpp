// Converts the survey's state to and from the tables of state.fbs.
#include <unordered_map>

#include "core/stored_format.hpp"
#include "daemon/survey/state.hpp"
#include "daemon/survey/state_generated.h"

namespace skelcast::daemon::survey {
namespace {

namespace stored = stored_survey;

constexpr core::StoredFormat kStateFormat{"survey state", "SKSS", 1, std::size_t{1} << 30U};

stored::KernelRates store(const core::KernelRates& rates) {
  const auto [scalar, simd, stream, chase] = rates.per_second;
  return {scalar, simd, stream, chase, rates.cpu_share};
}

core::KernelRates load(const stored::KernelRates& rates) {
  return {{rates.scalar(), rates.simd(), rates.stream(), rates.chase()}, rates.cpu_share()};
}

stored::LinkRates store(const core::LinkRates& rates) {
  return {rates.latency.count(), rates.bytes_per_second, rates.burst_bytes};
}

core::LinkRates load(const stored::LinkRates& rates) {
  return {core::Seconds{rates.latency_seconds()}, rates.bytes_per_second(), rates.burst_bytes()};
}

std::unique_ptr<stored::NodeRates> store(const core::NodeRates& rates) {
  return std::make_unique<stored::NodeRates>(store(rates.kernels), store(rates.within_node),
                                             store(rates.between_nodes));
}

core::NodeRates load(const stored::NodeRates& rates) {
  return {load(rates.kernels()), load(rates.within_node()), load(rates.between_nodes())};
}

std::unique_ptr<stored::HardwareT> store(const clustering::Hardware& hardware) {
  auto table = std::make_unique<stored::HardwareT>();
  table->cpu_model = hardware.cpu_model;
  table->packages = hardware.packages;
  table->numa_nodes = hardware.numa_nodes;
  table->cores = hardware.cores;
  table->threads = hardware.threads;
  for (const auto& level : hardware.caches) table->caches.emplace_back(level.count, level.bytes_each);
  table->memory_bytes = hardware.memory_bytes;
  table->devices_recorded = hardware.devices.has_value();
  table->devices = hardware.devices.value_or("");
  return table;
}

clustering::Hardware load(const stored::HardwareT& table) {
  clustering::Hardware hardware{.cpu_model = table.cpu_model,
                                .packages = table.packages,
                                .numa_nodes = table.numa_nodes,
                                .cores = table.cores,
                                .threads = table.threads,
                                .memory_bytes = table.memory_bytes};
  for (std::size_t level = 0; level < std::min(hardware.caches.size(), table.caches.size()); ++level) {
    hardware.caches.at(level) = {table.caches[level].count(), table.caches[level].bytes_each()};
  }
  if (table.devices_recorded) hardware.devices = table.devices;
  return hardware;
}

std::unique_ptr<stored::NodeClassT> store(const clustering::CataloguedClass& known) {
  const core::NodeClass& node_class = known.published;
  auto table = std::make_unique<stored::NodeClassT>();
  table->id = core::raw(node_class.id);
  table->generation = node_class.generation;
  table->name = node_class.name;
  table->nodes = node_class.nodes;
  table->outliers = node_class.outliers;
  table->hardware = node_class.hardware;
  table->rates = store(node_class.rates);
  table->spread = node_class.spread;
  table->distinction = node_class.distinction;
  table->pinned = node_class.pinned;
  table->beyond_class = std::make_unique<stored::LinkRates>(store(node_class.beyond_class));
  table->reference_hardware = store(known.reference_hardware);
  table->reference_rates = store(known.reference_rates);
  return table;
}

clustering::CataloguedClass load(const stored::NodeClassT& table) {
  return {
      .published = {.id = core::NodeClassId{table.id},
                    .generation = table.generation,
                    .name = table.name,
                    .nodes = table.nodes,
                    .outliers = table.outliers,
                    .hardware = table.hardware,
                    .rates = load(*table.rates),
                    .spread = table.spread,
                    .distinction = table.distinction,
                    .pinned = table.pinned,
                    .beyond_class = load(*table.beyond_class)},
      .reference_hardware = load(*table.reference_hardware),
      .reference_rates = load(*table.reference_rates),
  };
}

std::unique_ptr<stored::NodeT> store(const std::string& name, const clustering::MeasuredNode& node,
                                     const Registration& registration) {
  auto table = std::make_unique<stored::NodeT>();
  table->name = name;
  table->hardware = store(node.hardware);
  for (const core::KernelRates& sample : node.samples) table->samples.push_back(store(sample));
  table->stale = node.stale;
  table->measured = registration.measured.time_since_epoch().count();
  table->booted = registration.booted.time_since_epoch().count();
  table->cpus = registration.cpus;
  table->memory_mib = registration.memory_mib;
  return table;
}

void load_node(const stored::NodeT& table, State& state) {
  if (table.samples.empty()) core::refuse_damaged(kStateFormat, "a node has no measurement");
  for (const stored::KernelRates& sample : table.samples) {
    state.measurements.add_node(table.name, load(*table.hardware), load(sample));
  }
  state.measurements.nodes.at(table.name).stale = table.stale;
  state.registrations[table.name] = {core::Instant{std::chrono::seconds{table.measured}},
                                     core::Instant{std::chrono::seconds{table.booted}}, table.cpus,
                                     table.memory_mib};
}

}  // namespace

std::string encode_state(const State& state) {
  stored::StateT root;
  std::unordered_map<std::string_view, std::uint32_t> position;
  for (const auto& [name, node] : state.measurements.nodes) {
    position.emplace(name, root.nodes.size());
    root.nodes.push_back(store(name, node, state.registrations.at(name)));
  }
  for (const auto& [ends, link] : state.measurements.links) {
    root.links.emplace_back(position.at(ends.first), position.at(ends.second), store(link.rates),
                            link.samples, link.stale);
  }
  for (const auto& [node, class_name] : state.pins) {
    stored::PinT& pin = *root.pins.emplace_back(std::make_unique<stored::PinT>());
    pin.node = node;
    pin.class_name = class_name;
  }
  for (const auto& known : state.catalogue.classes) root.classes.push_back(store(known));
  root.last_id = state.catalogue.last_id;
  return core::pack(std::move(root), kStateFormat);
}

State decode_state(std::string_view bytes) {
  const auto root = core::unpack<stored::StateT>(bytes, kStateFormat);
  State state;
  for (const auto& node : root.nodes) load_node(*node, state);
  for (const stored::Link& link : root.links) {
    if (std::max(link.from(), link.to()) >= root.nodes.size()) {
      core::refuse_damaged(kStateFormat, "a link leads to no node");
    }
    state.measurements.links[{root.nodes[link.from()]->name, root.nodes[link.to()]->name}] = {
        load(link.rates()), link.samples(), link.stale()};
  }
  for (const auto& pin : root.pins) state.pins[pin->node] = pin->class_name;
  for (const auto& node_class : root.classes) state.catalogue.classes.push_back(load(*node_class));
  state.catalogue.last_id = root.last_id;
  return state;
}

}  // namespace skelcast::daemon::survey
