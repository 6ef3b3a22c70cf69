skelcast_test(estimator USES estimator)
