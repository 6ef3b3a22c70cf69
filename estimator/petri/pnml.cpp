// The standard has no times, so they go where it lets a tool add its own. Every name is one of ours.
#include <fmt/format.h>

#include "estimator/petri/net.hpp"

namespace skelcast::estimator::petri {

std::string as_pnml(const Net& net) {
  std::string xml = R"(<?xml version="1.0" encoding="UTF-8"?>
<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
  <net id="skeleton" type="http://www.pnml.org/version-2009/grammar/ptnet">
    <page id="page">
)";
  const auto add_line = [&](const std::string& line) { xml += "      " + line + "\n"; };
  for (PlaceIndex index = 0; index < net.places.size(); ++index) {
    add_line(fmt::format(
        R"(<place id="p{}"><name><text>{}</text></name><initialMarking><text>{}</text></initialMarking></place>)",
        index, net.places[index].name, net.places[index].tokens));
  }
  for (std::size_t index = 0; index < net.transitions.size(); ++index) {
    const Transition& each = net.transitions[index];
    const std::string timing =
        each.is_immediate() ? "<immediate/>"
                            : fmt::format(R"(<gamma meanSeconds="{}" variation="{}" servers="infinite"/>)",
                                          each.mean.count(), each.variation);
    add_line(fmt::format(
        R"(<transition id="t{}"><name><text>{}</text></name><toolspecific tool="skelcast" version="1">{}</toolspecific></transition>)",
        index, each.name, timing));
    for (const PlaceIndex place : each.inputs)
      add_line(fmt::format(R"(<arc id="p{0}-t{1}" source="p{0}" target="t{1}"/>)", place, index));
    for (const PlaceIndex place : each.outputs)
      add_line(fmt::format(R"(<arc id="t{1}-p{0}" source="t{1}" target="p{0}"/>)", place, index));
  }
  return xml + "    </page>\n  </net>\n</pnml>\n";
}

}  // namespace skelcast::estimator::petri
