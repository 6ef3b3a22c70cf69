skelcast_test(scaling USES scaling NEEDS skelcast)
