skelcast_test(task_graph USES estimator)
