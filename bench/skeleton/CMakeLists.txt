skelcast_bench(skeleton USES synthetic_traces)
