skelcast_test(scaling USES estimator NEEDS skelcast)
