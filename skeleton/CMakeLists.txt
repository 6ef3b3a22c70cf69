skelcast_library(skeleton USES core PkgConfig::divsufsort nlohmann_json::nlohmann_json)
