skelcast_library(estimator USES core skeleton scaling Eigen3::Eigen)
