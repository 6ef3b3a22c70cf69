skelcast_test(simulator USES simulator NEEDS skelcast)
