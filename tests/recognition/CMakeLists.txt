skelcast_test(recognition USES estimator NEEDS skelcast)
