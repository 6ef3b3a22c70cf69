skelcast_library(simulator USES core estimator scheduling ZLIB::ZLIB)
