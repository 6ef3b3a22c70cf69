# A library of its own, so that the replayer brings nothing else of the estimator to the nodes.
skelcast_library(estimator_replay USES core skeleton Eigen3::Eigen)
