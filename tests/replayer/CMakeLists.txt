skelcast_test(replayer USES replayer_plans estimator NEEDS skelcast skelcast-replay skelcast-preload skelcast-tracer-openmpi
              skelcast-shapes)
