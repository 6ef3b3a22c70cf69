#include <catch2/catch.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scaling/measurement_file.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::scaling {
namespace {

nlohmann::json fitted_at(const std::filesystem::path& file, const std::string& at) {
  return nlohmann::json::parse(test::output_of("skelcast fit --json " + file.string() + " --at " + at));
}

}  // namespace

TEST_CASE("the same runs read alike however they were saved") {
  const std::string text = GENERATE(
      "x,time\n2,90.5\n4,60\n", "\xEF\xBB\xBFx;time\r\n2;90,5\r\n;\r\n4;60\r\n",
      "Scaling study, March\n\nx\ttime\n2\t90.5\n4\t60", "\"x\", \"Time (s)\",\n\"2\", \"90.5\",\n4, 6e1,\n",
      "# x  seconds\n  2  90.5\n# rerun\n  4  60\n", "2,90.5\r4,60\r",
      "host,elapsed,x,rep\nn1,00:01:30.5,2,1\nn2,0-00:01:00,4,2\n", ",x,time\n0,2,90.5\n1,4,60\n",
      "x|time\n2|90.5\nx|time\n4|60\n", "\xEF\xBB\xBFx,time\n2,90.5\n\xEF\xBB\xBFx,time\n4,60\n",
      "x,note,time\n2,a|b,90.5\n4,\"c;d\",60\n", "x,time,note\n2,90.5,\"a\n\n\"\n4,60,5\" disk\n",
      "x,time\ncount,[s]\n2,90.5\n4,60\n", "Study, March\n2;90,5\n4;60,0\n", "ElapsedRaw,x\n90.5,2\n60,4\n",
      "x,time\n2,1:30.50\n4,1:00\n", "machine,big\nyear,2024\nx,time\n2,90.5\n4,60\n",
      "x,time,time_std\n2,90.5,1\n4,60,2\n", "x,mean,std\n2,90.5,1\n4,60,2\n",
      "x,time,speedup\n2,90.5,1\n4,60,1.5\n", "x,time_avg,time_min,time_max\n2,90.5,80,99\n4,60,50,70\n",
      "x,real,user,sys\n2,1m30.5s,2m0s,0m1s\n4,1m0s,2m1s,0m2s\n",
      "  x  Elapsed\n--- --------\n  2     90.5\n  4       60\n", "x,time\n2,90.5\n4,60\nTotal,150.5\n",
      "JobID|x|Elapsed|State\n7|2|90.5|COMPLETED\n7.0|2|89|COMPLETED\n8|4|60|COMPLETED\n9|8|1|FAILED\n",
      "x,time\n-,-\n2,90.5\n4,60\n", "Parameter study\nPARAMETER x\nPOINTS 2 4\nDATA 90.5\nDATA 60",
      "PARAMETER x\nPOINTS 2 4\nREGION main\nMETRIC time\nDATA 90.5\nDATA 60",
      "My runs\r\nparameter\tx\r\n# two\r\npoints (2)\r\npoints (4)\r\n\r\ndata 90.5\r\ndata 60\r\n");
  INFO(text);
  const Measurements read = read_measurements(text).measurements;
  CHECK(read.parameters == std::vector<std::string>{"x"});
  REQUIRE(read.runs.size() == 2);
  CHECK(read.runs[0].at == std::vector{2.0});
  CHECK(read.runs[0].value == 90.5);
  CHECK(read.runs[1].at == std::vector{4.0});
  CHECK(read.runs[1].value == 60);
}

TEST_CASE("a broken or ambiguous file is refused with its line and the cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "empty"},
      {std::string("x\0,\0t\0", 6), "UTF-16"},
      {"x,time\n1,2\n2,NaN\n", "line 3: 'NaN' is not a finite number"},
      {"x,time\n1,2\n2,\n", "line 3: a value is missing"},
      {"x,time\n1,\n2,\n", "line 2: a value is missing"},
      {"x,time\n1,\n2,3\n", "line 2: a value is missing"},
      {"x,time\nn/a,9\n2,3\n", "line 2: 'n/a' is not a number"},
      {"name,x,time\na,1,FAILED\na,2,3\n", "line 2: 'FAILED' is not a number"},
      {"x,note,time\n1,\"a,9\n2,b,5\n4,\"c,3\n", "line 2: a quote is never closed"},
      {"x,time\n1,2s\n2,3\n", "line 2: '2s' is not a number"},
      {"x,time\n1,2\n2,3,5\n", "line 3: there are 3 cells"},
      {"x,time\n1,2\n\"2,000\",3\n", "line 3: '2,000' is not a number"},
      {"x;time\n1.000;2,5\n", "ambiguous"},
      {"x;time\n1,000;2\n2,000;4\n", "ambiguous"},
      {"x,x,time\n1,2,3\n", "two columns are named 'x'"},
      {"PARAMETER x y\nPOINTS (1 2) (3)\n", "line 2: each point needs"},
      {"PARAMETER x\nPOINTS 1 2\nDATA 1\n", "2 points but 1 DATA"},
      {"PARAMETER x\nPOINTS 1\nREGION a\nDATA 1\nREGION b\nDATA 2\n", "--region"},
  }));
  CHECK_THROWS_WITH(read_measurements(text), Catch::Contains(message));
}

TEST_CASE("a measurement that is not named like a time is taken with a note") {
  CHECK(read_measurements("p,time\n1,2\n").notes.empty());
  CHECK_THAT(read_measurements("p,joules\n1,2\n").notes.at(0), Catch::Contains("'joules' is taken"));
}

TEST_CASE("repeats side by side are runs of one setting") {
  const Measurements table = read_measurements("p,run1,run2\n1,10,11\n2,5,6\n").measurements;
  CHECK(table.parameters == std::vector<std::string>{"p"});
  REQUIRE(table.runs.size() == 4);
  CHECK(table.runs[1].value == 11);
}

TEST_CASE("a parameter may be named like a statistic of something else") {
  CHECK(read_measurements("max_iterations,time\n1,2\n").measurements.parameters.size() == 1);
}

TEST_CASE("a last row that sums the others is no run, even without a label") {
  CHECK(read_measurements("p,time\n1,40\n2,20\n4,10\n7,70\n").measurements.runs.size() == 3);
}

TEST_CASE("a region, a metric and the parameters can be chosen") {
  const std::string regions =
      "PARAMETER x\nPOINTS 1\nREGION a\nDATA 1\nREGION b\nMETRIC t\nDATA 2\nMETRIC bytes\nDATA 3\n";
  CHECK(read_measurements(regions, {"B", "bytes"}).measurements.runs.at(0).value == 3);
  const Measurements table =
      read_measurements("p,n,time,memory\n1,2,3,4\n", {"", "Memory", {"n"}}).measurements;
  CHECK(table.runs.at(0).at == std::vector{2.0});
  CHECK(table.runs.at(0).value == 4);
}

TEST_CASE("compute, communication and io columns are parts, not parameters") {
  const Measurements table = read_measurements("p,time,compute,comm,io\n2,10,6,3,1\n").measurements;
  CHECK(table.parameters == std::vector<std::string>{"p"});
  CHECK(table.runs.at(0).parts == core::TimeParts{core::Seconds{6}, core::Seconds{3}, core::Seconds{1}});
}

TEST_CASE("fit prints a model and a prediction, and tells a refusal from wrong usage") {
  const test::TemporaryDirectory directory;
  const std::string file = directory.write("runs.csv", "Ranks,time\n1,102\n2,52\n4,27\n8,14.5\n16,8.25\n");
  const nlohmann::json fitted = fitted_at(file, "ranks=50");
  CHECK(fitted["model"] == "2 + 100 * Ranks^-1");
  CHECK(fitted["predicted"].get<double>() == Approx(4));
  CHECK(fitted["low"] < 4);
  CHECK(fitted["high"] > 4);
  CHECK(test::run("skelcast fit " + file + " --at nodes=2").status == 2);
  const test::Finished refused =
      test::run("skelcast fit " + directory.write("two.csv", "p,t\n1,2\n2,4\n").string());
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Catch::Contains("too few points"));
}

TEST_CASE("fit agrees with Extra-P's models of its own test data") {
  const auto folder = test::reference_data("scaling");
  if (!folder) return;
  CHECK(fitted_at(*folder / "text_one_parameter_1.txt", "x=120")["predicted"].get<double>() ==
        Approx(-0.8898 + 0.20168 * 120 * 120).epsilon(0.03));
  const auto known = [](double x, double y) {
    return 1.3742 + (6.6981 + 0.043842 * std::pow(x, 1.5) * std::pow(std::log2(x), 2)) * std::log2(y);
  };
  const std::filesystem::path two = *folder / "text_two_parameter_1.txt";
  CHECK(fitted_at(two, "x=80,y=4")["predicted"].get<double>() == Approx(known(80, 4)).epsilon(0.03));
  CHECK(fitted_at(two, "x=60,y=10")["predicted"].get<double>() == Approx(known(60, 10)).epsilon(0.03));
  const nlohmann::json far = fitted_at(two, "x=120,y=10");
  CHECK(far["low"] < known(120, 10));
  CHECK(far["high"] > known(120, 10));
}

}  // namespace skelcast::scaling
