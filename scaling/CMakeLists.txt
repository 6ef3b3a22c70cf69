skelcast_library(scaling USES core Eigen3::Eigen ${SVM_LIBRARY})
