skelcast_test(scheduling USES scheduling NEEDS skelcast)
