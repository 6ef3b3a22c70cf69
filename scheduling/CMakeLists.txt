skelcast_library(scheduling USES core estimator ZLIB::ZLIB)
