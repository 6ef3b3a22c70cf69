skelcast_test(scheduling USES scheduling estimator)
