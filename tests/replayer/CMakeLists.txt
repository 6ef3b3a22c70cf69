skelcast_test(replayer USES replayer_plans NEEDS skelcast skelcast-replay skelcast-preload skelcast-tracer-openmpi
              skelcast-shapes)
