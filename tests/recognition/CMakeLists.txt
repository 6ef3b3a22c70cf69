skelcast_test(recognition USES recognition NEEDS skelcast)
