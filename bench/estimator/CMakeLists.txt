skelcast_bench(estimator USES simulator)
