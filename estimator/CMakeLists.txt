add_subdirectory(replay)
skelcast_library(estimator USES core skeleton estimator_replay Eigen3::Eigen Boost::headers ${SVM_LIBRARY})
