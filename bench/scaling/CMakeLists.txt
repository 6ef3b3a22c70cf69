skelcast_bench(scaling USES estimator recognition)
