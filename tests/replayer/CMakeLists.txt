skelcast_test(replayer USES replayer_plans replayer_trust estimator NEEDS skelcast skelcast-replay skelcast-survey tracer skelcast-shapes)
