skelcast_bench(task_graph USES estimator cluster_harness NEEDS skelcast-survey skelcast-preload
               skelcast-tracer-openmpi skelcast-shapes)
