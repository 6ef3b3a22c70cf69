// `skelcast nodes classify` on real and generated hwloc files, and the real survey program.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "clustering/topology.hpp"
#include "core/files.hpp"
#include "core/survey_report.hpp"
#include "tests/clustering/planted.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test {
namespace {

using Groups = std::vector<std::vector<std::string>>;

std::string synthetic_xml(std::string_view description) {
  return output_of(fmt::format("lstopo-no-graphics --of xml -i {}", shell_word(description)));
}

Groups classify_files(const std::string& files) {
  const auto document = nlohmann::json::parse(output_of("skelcast nodes classify --json " + files));
  Groups groups;
  for (const auto& node_class : document.at("classes")) groups.push_back(node_class.at("nodes"));
  return groups;
}

core::SurveyReport report_in(const std::filesystem::path& file) {
  return core::decode_survey_report(core::read_file(file, core::kMaxSurveyReportBytes));
}

TEST_CASE("real topologies are each a class, but for two that differ only in recorded devices") {
  const auto folder = reference_data("topologies");
  if (!folder) return;
  Groups groups =
      classify_files(fmt::format("$(ls {}/*.xml | grep -v v3.xml)", shell_word(folder->string())));
  CHECK(groups.size() == 10);
  std::erase_if(groups, [](const auto& group) { return group.size() == 1; });
  CHECK(groups == Groups{{"32em64t-2n8c2t-pci-noio", "32em64t-2n8c2t-pci-wholeio"}});
}

TEST_CASE("a topology reads the same with a label before each line, and two in one file are refused") {
  const std::string xml = synthetic_xml("package:1 core:2 pu:1");
  std::string labelled = "n01: ";
  for (const char byte : xml) labelled += byte == '\n' ? "\nn01: " : std::string(1, byte);
  CHECK(clustering::hardware_from_xml(labelled) == clustering::hardware_from_xml(xml));
  CHECK_THROWS_WITH(clustering::hardware_from_xml(xml + xml), Catch::Contains("more than one topology"));
}

TEST_CASE("a class shows its GPU even when its first file records no devices") {
  const TemporaryDirectory folder;
  std::string xml = synthetic_xml("package:1 core:2 pu:1");
  const std::string bare = folder.write("a.xml", xml);
  xml.insert(
      xml.rfind("</object>"),
      R"(<object type="PCIDev" gp_index="99" pci_busid="0000:01:00.0" pci_type="0302 [10de:2330] [10de:0000] a1"/>)");
  const std::string with_gpu = folder.write("b.xml", xml);
  CHECK_THAT(output_of("skelcast nodes classify " + shell_word(bare) + " " + shell_word(with_gpu)),
             Catch::Contains("GPU 10de:2330"));
}

TEST_CASE("a little less memory does not split a class, and half as much does") {
  const TemporaryDirectory folder;
  folder.write("a.xml", synthetic_xml("pack:2 [numa(memory=128GB)] core:4 pu:2"));
  folder.write("b.xml", synthetic_xml("pack:2 [numa(memory=120GB)] core:4 pu:2"));
  folder.write("c.xml", synthetic_xml("pack:2 [numa(memory=64GB)] core:4 pu:2"));
  folder.write("d.xml", synthetic_xml("pack:2 [numa(memory=128GB)] core:4 pu:1"));
  const std::string files = shell_word(folder.path().string()) + "/*.xml";
  CHECK(classify_files(files) == Groups{{"a", "b"}, {"c"}, {"d"}});
  CHECK_THAT(output_of("skelcast nodes classify -P " + files),
             Catch::Contains("class3|d|2 x unnamed CPU, 8 cores") &&
                 Catch::Contains("class1: 8 threads against 16"));
}

TEST_CASE("accelerators split a class only where both files record devices") {
  std::vector machines(4, machine("Model A"));
  machines[0].devices = machines[1].devices = "";
  machines[2].devices = "4 x GPU 10de:1db8";
  CHECK(clustering::group_by_hardware(machines) == std::vector<clustering::Members>{{0, 1, 3}, {2}});
}

TEST_CASE("a topology reads the same with a byte order mark, CRLF line ends and text around it") {
  const std::string xml = synthetic_xml("pack:2 l3:1 core:4 pu:2");
  std::string saved = "\xEF\xBB\xBF$ lstopo --of xml\r\n";
  for (const char letter : xml) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  const clustering::Hardware hardware = clustering::hardware_from_xml(xml);
  CHECK(hardware.threads == 16);
  CHECK(clustering::hardware_from_xml(saved + "\r\n") == hardware);
}

TEST_CASE("a file that hwloc cannot read is refused by name, with the cause") {
  const std::string xml = synthetic_xml("pack:1 core:2 pu:1");
  const auto replaced = [&xml](std::string_view old_text, std::string_view new_text) {
    return std::string(xml).replace(xml.find(old_text), old_text.size(), new_text);
  };
  std::string nested = "<topology version=\"2.0\">";
  for (int level = 0; level < 100000; ++level) nested += "<object type=\"Group\">";

  const TemporaryDirectory folder;
  for (const auto& [content, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"NodeName=n1 CPUs=4", "not hwloc XML"},
           {xml.substr(0, xml.size() / 2), "cut short"},
           {replaced("version=\"2.0\"", "version=\"3.0\""), "XML format version 3"},
           {replaced("type=\"Core\"", "type=\"Kore\""), "objects invalid"},
           {replaced("complete_cpuset=", "other="), "lacks one of its CPU or memory sets"},
           {"<topology version=\"2.0\"><object type=\"Machine\"/></topology>", "lacks"},
           {nested + "</topology>", "nest more than"}}) {
    const Finished refused =
        run("skelcast nodes classify --json " + shell_word(folder.write("bad.xml", content).string()));
    CHECK(refused.status == 1);
    CHECK(refused.out.empty());
    CHECK_THAT(refused.err, Catch::Contains("bad.xml") && Catch::Contains(cause));
  }
}

TEST_CASE("the survey program reports the topology that hwloc is given, and rates that were measured") {
  const TemporaryDirectory folder;
  output_of("HWLOC_SYNTHETIC='pack:3 core:5 pu:2' skelcast-survey node " +
            shell_word((folder / "report").string()));
  const core::SurveyReport report = report_in(folder / "report");
  CHECK(clustering::hardware_from_xml(report.topology).cores == 15);
  CHECK(report.kernels[core::Kernel::chase] > 0);
  CHECK(report.kernels[core::Kernel::scalar] > report.kernels[core::Kernel::chase]);
}

TEST_CASE("the survey program measures a link between two MPI ranks") {
  const TemporaryDirectory folder;
  output_of(fmt::format("SLURMD_NODENAME=n1 {} skelcast-survey links {} n1 n1", mpirun(2),
                        shell_word((folder / "report").string())));
  const core::SurveyReport report = report_in(folder / "report");
  REQUIRE(report.links.size() == 1);
  CHECK(report.links[0].to == "n1");
  CHECK(std::isnormal(report.links[0].rates.bytes_per_second));
  CHECK(std::isnormal(report.links[0].rates.latency.count()));
}

TEST_CASE("a survey report of version 1 is still read") {
  const core::SurveyReport report = report_in(source_path("tests/clustering/fixtures/report-v1"));
  CHECK(clustering::hardware_from_xml(report.topology).cores == 8);
  CHECK(report.kernels[core::Kernel::scalar] > report.kernels[core::Kernel::chase]);
}

}  // namespace
}  // namespace skelcast::test
