skelcast_library(skeleton USES core trace PkgConfig::divsufsort nlohmann_json::nlohmann_json)
