skelcast_bench(scheduling USES simulator)
