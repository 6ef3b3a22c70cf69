skelcast_test(core USES core)
