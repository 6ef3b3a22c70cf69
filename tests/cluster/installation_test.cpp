// Skelcast as a site gets it: installed, with the source and build trees gone.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::test::installation {
namespace {

constexpr std::string_view kArgon = R"(units lj
lattice fcc 0.8
region box block 0 10 0 10 0 10
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.2 7
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix move all nve
run 600
)";

std::string word(const std::filesystem::path& path) { return shell_word(path.string()); }

bool is_predicted_by_a_probe(const Cluster& cluster, core::JobId job) {
  const Finished explained = cluster.run("skelcast explain --json " + text(job));
  if (explained.status != 0) return false;
  const auto evidence = nlohmann::json::parse(explained.out).at("evidence");
  return std::ranges::any_of(evidence, [](const auto& each) { return each.at("source") == "probe"; });
}

}  // namespace

TEST_CASE("an installation traces, probes and predicts a job with the source and build trees gone") {
  if (!can_run_clusters()) return;
  const TemporaryDirectory prefix;
  std::filesystem::permissions(prefix.path(), std::filesystem::perms{0755});
  output_of(fmt::format("cmake --install {} --prefix {}", word(built_path("")), word(prefix.path())));
  CHECK_THAT(output_of("cat " + word(prefix / "lib/systemd/system/skelcastd.service")),
             Catch::Contains("ExecStart=" + (prefix / "bin/skelcastd").string()));

  const Cluster cluster =
      Cluster::start(fmt::format("--node a --node b --prefix {} --hide {} --hide {}", word(prefix.path()),
                                 word(built_path("")), word(source_path(""))));
  REQUIRE(cluster.ask("ls " + word(source_path("")), "root").empty());
  cluster.directory().write("argon.in", kArgon);
  const std::string body = "srun lmp -in argon.in -log none";

  REQUIRE(cluster.wait_for_end(cluster.submit("-n2", body)).at("JobState") == "COMPLETED");
  const core::JobId again = cluster.submit("-n2 --begin now+1hour", body);

  wait_until("a probe predicts the job", [&] { return is_predicted_by_a_probe(cluster, again); });
  const auto skeletons = nlohmann::json::parse(cluster.ask("skelcast cache list --json")).at("skeletons");
  REQUIRE(skeletons.size() == 1);
  CHECK(skeletons.front().at("ranks") == 2);
}

TEST_CASE("the Debian package pins Slurm's version and holds the unit, the manuals and the plugins' links") {
  if (!std::filesystem::exists(built_path("CPackConfig.cmake")))
    return skip("this Slurm is not from a package");
  const TemporaryDirectory made;
  const std::string here = "cd " + word(made.path()) + " && ";
  output_of(here + "cpack -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd --config " +
            word(built_path("CPackConfig.cmake")));
  output_of(here + "dpkg-deb --raw-extract skelcast_*.deb root");

  const std::string slurm = output_of("dpkg-query --show --showformat '${Version}' libslurm-dev");
  CHECK_THAT(output_of(here + "dpkg-deb --field skelcast_*.deb Depends"),
             Catch::Contains("slurm-wlm-basic-plugins (= " + slurm + ")") && Catch::Contains("liblmdb"));
  CHECK_THAT(output_of(here + "cat root/usr/lib/systemd/system/skelcastd.service"),
             Catch::Contains("ExecStart=/usr/bin/skelcastd\n"));
  for (const std::string file :
       {"usr/lib/*/slurm-wlm/job_submit_skelcast.so", "usr/lib/*/slurm-wlm/spank_skelcast.so",
        "usr/share/man/man1/skelcast.1.gz", "usr/share/man/man8/skelcastd.8.gz",
        "usr/share/bash-completion/completions/skelcast", "DEBIAN/prerm"}) {
    CAPTURE(file);
    CHECK(run(fmt::format("{}test -s root/{}", here, file)).status == 0);
  }
  CHECK(run(here + "root/usr/bin/skelcast --version").status == 0);
}

}  // namespace skelcast::test::installation
