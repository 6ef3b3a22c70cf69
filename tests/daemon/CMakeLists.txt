skelcast_test(daemon USES daemon)
