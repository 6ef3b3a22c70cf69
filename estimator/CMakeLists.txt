skelcast_library(estimator USES core skeleton Eigen3::Eigen Boost::headers ${SVM_LIBRARY})
