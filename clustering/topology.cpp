// Loads XML into hwloc and takes the features from it. hwloc reports every failure as EINVAL, so the usual
// causes are looked for here first.
#include "clustering/topology.hpp"

#include <fmt/format.h>
#include <hwloc.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>

namespace skelcast::clustering {
namespace {

/// hwloc's importer recurses once for each level. Real machines nest about twenty deep.
constexpr int kMaxObjectNesting = 100;
constexpr std::size_t kMaxModelLength = 100;
constexpr int kNewestXmlVersion = HWLOC_API_VERSION >> 16U;

using TopologyHandle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

[[noreturn]] void refuse_topology(std::string_view cause,
                                  std::string_view remedy = "write it again with `lstopo --of xml`") {
  throw std::runtime_error(fmt::format("{}; {}", cause, remedy));
}

/// `srun --label` and pdsh put the task or the node, and a colon, before each line.
std::string without_line_labels(const std::string& document, std::string_view before_root) {
  const std::string_view label = before_root.substr(before_root.find_last_of("\r\n>") + 1);
  if (!label.ends_with(": ")) return document;
  std::string bare;
  std::istringstream lines(document);
  for (std::string line; std::getline(lines, line);) {
    bare.append(line, line.starts_with(label) ? label.size() : 0).push_back('\n');
  }
  return bare;
}

/// Drops what editors and terminals put around the document, which hwloc's own parser does not accept.
std::string without_wrapping(std::string_view xml) {
  if (xml.starts_with("\xFF\xFE") || xml.starts_with("\xFE\xFF")) {
    refuse_topology("it is UTF-16 text", "save it as UTF-8");
  }
  if (xml.find_first_not_of(" \t\r\n") == std::string_view::npos) refuse_topology("it is empty");
  const std::size_t root = xml.find("<topology");
  if (root == std::string_view::npos) refuse_topology("it is not hwloc XML: there is no <topology> element");
  constexpr std::string_view kClosing = "</topology>";
  const std::size_t end = xml.rfind(kClosing);
  if (end == std::string_view::npos || end < root) refuse_topology("it is cut short: </topology> is missing");

  std::string text(xml.substr(root, end + kClosing.size() - root));
  if (text.find("<topology", 1) != std::string::npos) {
    refuse_topology("it holds more than one topology", "save each node's in a file of its own");
  }
  std::ranges::replace(text, '\r', '\n');
  text = without_line_labels(text, xml.substr(0, root));
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n" + text +
         '\n';
}

void check_xml_version(std::string_view xml) {
  constexpr std::string_view kOpening = "<topology version=\"";
  const std::size_t found = xml.find(kOpening);
  if (found == std::string_view::npos) return;  // hwloc 1 wrote no version.
  const std::string_view digits = xml.substr(found + kOpening.size());
  int version = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), version);
  if (version <= kNewestXmlVersion) return;
  refuse_topology(fmt::format("it is in XML format version {}, and hwloc {} reads up to version {}", version,
                              HWLOC_VERSION, kNewestXmlVersion),
                  fmt::format("export it with `lstopo --of xml --export-xml-flags v{}`", kNewestXmlVersion));
}

void check_xml_objects(std::string_view xml) {
  int depth = 0;
  for (std::size_t open = xml.find('<'); open != std::string_view::npos; open = xml.find('<', open)) {
    const std::size_t close = xml.find('>', open);
    const std::string_view tag = xml.substr(open, close - open);
    if (tag.starts_with("</object")) --depth;
    if (tag.starts_with("<object") && !tag.ends_with('/')) ++depth;
    if (depth > kMaxObjectNesting) {
      refuse_topology(fmt::format("its objects nest more than {} deep", kMaxObjectNesting));
    }
    // hwloc 2.9 dereferences the missing set instead of refusing the file.
    const auto has = [tag](std::string_view attribute) {
      return tag.find(attribute) != std::string_view::npos;
    };
    const bool is_bare_machine = has("type=\"Machine\"") && !has(" cpuset=");
    if (tag.starts_with("<object") && (is_bare_machine || has(" cpuset=") != has(" complete_cpuset=") ||
                                       has(" nodeset=") != has(" complete_nodeset="))) {
      refuse_topology("an object lacks one of its CPU or memory sets");
    }
    open = close;
  }
}

TopologyHandle load_topology(const std::string& xml) {
  hwloc_topology_t created = nullptr;
  if (hwloc_topology_init(&created) != 0) throw std::bad_alloc();
  TopologyHandle topology(created, &hwloc_topology_destroy);
  hwloc_topology_set_flags(created, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_type_filter(created, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_set_xmlbuffer(created, xml.c_str(), static_cast<int>(xml.size() + 1)) != 0) {
    refuse_topology("it is not well-formed XML");
  }
  if (hwloc_topology_load(created) != 0) {
    refuse_topology("hwloc finds its objects invalid", "run again with HWLOC_XML_VERBOSE=1 to see which");
  }
  return topology;
}

std::vector<hwloc_obj_t> objects_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> objects;
  for (hwloc_obj_t object = hwloc_get_next_obj_by_type(topology, type, nullptr); object != nullptr;
       object = object->next_cousin) {
    objects.push_back(object);
  }
  return objects;
}

/// Vendors pad model names with blanks and trade marks, and a file may hold anything.
std::string tidy_model_name(std::string name) {
  name.resize(std::min(name.size(), kMaxModelLength));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, ' ');
  for (const std::string_view ornament : {"(R)", "(TM)", " CPU", " Processor"}) {
    for (std::size_t at = name.find(ornament); at != std::string::npos; at = name.find(ornament, at)) {
      name.erase(at, ornament.size());
    }
  }
  std::istringstream words(name);
  std::string tidy;
  for (std::string word; words >> word;) tidy += (tidy.empty() ? "" : " ") + word;
  return tidy;
}

std::string cpu_model_of(hwloc_topology_t topology) {
  std::vector<hwloc_obj_t> holders = objects_of(topology, HWLOC_OBJ_PACKAGE);
  holders.push_back(hwloc_get_root_obj(topology));
  std::set<std::string> models;
  for (hwloc_obj_t holder : holders) {
    // Linux gives no model name on Arm, only a part number.
    for (const char* key : {"CPUModel", "CPUPart"}) {
      if (const char* model = hwloc_obj_get_info_by_name(holder, key)) {
        models.insert(tidy_model_name(model));
        break;
      }
    }
  }
  return fmt::format("{}", fmt::join(models, " + "));
}

CacheLevel cache_level_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
  CacheLevel level;
  for (hwloc_obj_t cache : objects_of(topology, type)) {
    ++level.count;
    level.bytes_each = std::max<std::uint64_t>(level.bytes_each, cache->attr->cache.size);
  }
  return level;
}

/// Returns nothing for disks, management ports and the like, which do not set a node's speed.
std::optional<std::string_view> device_kind(unsigned pci_class, unsigned vendor) {
  constexpr unsigned kNvidia = 0x10de;
  constexpr unsigned kAmd = 0x1002;
  switch (pci_class) {
    case 0x0300:  // VGA: every server has one for its console.
      if (vendor != kNvidia && vendor != kAmd) return std::nullopt;
      return "GPU";
    case 0x0302:
    case 0x0380:
      return "GPU";
    case 0x0b40:
    case 0x1200:
      return "accelerator";
    case 0x0207:
    case 0x0208:
    case 0x0c06:
      return "fabric adapter";
    default:
      return std::nullopt;
  }
}

std::optional<std::string> devices_of(hwloc_topology_t topology) {
  const std::vector<hwloc_obj_t> all = objects_of(topology, HWLOC_OBJ_PCI_DEVICE);
  if (all.empty()) return std::nullopt;

  std::map<std::string, int> counts;
  for (hwloc_obj_t device : all) {
    const auto& pci = device->attr->pcidev;
    if (const auto kind = device_kind(pci.class_id, pci.vendor_id)) {
      ++counts[fmt::format("{} {:04x}:{:04x}", *kind, pci.vendor_id, pci.device_id)];
    }
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} x {}", count, name));
  return fmt::format("{}", fmt::join(parts, " + "));
}

}  // namespace

Hardware hardware_from_xml(std::string_view xml) {
  if (xml.size() > kMaxTopologyBytes) {
    refuse_topology(fmt::format("it is larger than the limit of {} MiB", kMaxTopologyBytes >> 20U));
  }
  const std::string document = without_wrapping(xml);
  check_xml_version(document);
  check_xml_objects(document);
  const TopologyHandle handle = load_topology(document);
  hwloc_topology_t topology = handle.get();
  const auto count = [topology](hwloc_obj_type_t type) {
    return static_cast<std::uint32_t>(objects_of(topology, type).size());
  };

  Hardware hardware{
      .cpu_model = cpu_model_of(topology),
      .packages = count(HWLOC_OBJ_PACKAGE),
      .numa_nodes = count(HWLOC_OBJ_NUMANODE),
      .cores = count(HWLOC_OBJ_CORE),
      .threads = count(HWLOC_OBJ_PU),
      .caches = {cache_level_of(topology, HWLOC_OBJ_L1CACHE), cache_level_of(topology, HWLOC_OBJ_L2CACHE),
                 cache_level_of(topology, HWLOC_OBJ_L3CACHE)},
      .memory_bytes = hwloc_get_root_obj(topology)->total_memory,
      .devices = devices_of(topology),
  };
  if (hardware.cores == 0) hardware.cores = hardware.threads;
  return hardware;
}

}  // namespace skelcast::clustering
