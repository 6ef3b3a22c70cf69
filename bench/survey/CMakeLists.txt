skelcast_bench(survey USES cluster_harness NEEDS skelcast skelcastd skelcast-survey)
