skelcast_test(service USES daemon NEEDS skelcast)
