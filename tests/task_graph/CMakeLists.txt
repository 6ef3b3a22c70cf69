skelcast_test(task_graph USES estimator nlohmann_json::nlohmann_json NEEDS skelcast skelcast-shapes)
