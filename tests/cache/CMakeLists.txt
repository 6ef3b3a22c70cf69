skelcast_test(cache USES skeleton_cache)
