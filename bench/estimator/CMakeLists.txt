skelcast_bench(estimator USES scheduling)
