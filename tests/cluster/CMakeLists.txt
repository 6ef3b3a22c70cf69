# Tests of the whole product on a private Slurm. They take turns on one cluster, which CTest starts and stops.

string(MD5 build_digest ${PROJECT_BINARY_DIR})
string(SUBSTRING ${build_digest} 0 8 build_digest)
set(shared_cluster test-${build_digest})
# With one CPU a node, every job of two tasks crosses a link, which is what sets the two classes apart.
set(shared_options "--site --node n1,link=250mbit --node n2,link=250mbit --node n3,quota=50 --node n4,quota=50")

add_library(cluster_harness STATIC harness/cluster.cpp)
target_link_libraries(cluster_harness PUBLIC test_support core)
target_compile_options(cluster_harness PRIVATE -O0)
target_compile_definitions(cluster_harness PRIVATE SKELCAST_SHARED_CLUSTER="${shared_cluster}"
                                                   SKELCAST_SHARED_OPTIONS="${shared_options}")

# Without root there is nothing to start, and each test reports itself as skipped.
function(skelcast_cluster_fixture name property verbs)
  add_test(NAME "cluster: ${name}" COMMAND sh -c "[ $(id -u) != 0 ] || { ${verbs}; }"
                                           ${PROJECT_SOURCE_DIR}/scripts/cluster ${PROJECT_BINARY_DIR})
  set_tests_properties("cluster: ${name}" PROPERTIES ${property} cluster LABELS cluster TIMEOUT 300
                                                     ENVIRONMENT SKELCAST_CLUSTER=${shared_cluster})
endfunction()
skelcast_cluster_fixture("starts and is surveyed" FIXTURES_SETUP "\"$0\" down && \"$0\" up --prefix \"$1\" ${shared_options}")
skelcast_cluster_fixture("stops" FIXTURES_CLEANUP [["$0" down]])
# Surveys and probes measure the nodes, so they must have the machine to itself.
set_tests_properties("cluster: starts and is surveyed" PROPERTIES RUN_SERIAL ON)

add_executable(paced programs/paced.cpp)
target_link_libraries(paced PRIVATE skelcast_defaults PkgConfig::openmpi)

skelcast_test(cluster USES cluster_harness trace NEEDS paced scenarios-mpich
              PROPERTIES FIXTURES_REQUIRED cluster RUN_SERIAL ON TIMEOUT 600)
