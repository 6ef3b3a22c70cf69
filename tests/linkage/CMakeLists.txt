skelcast_test(linkage)
