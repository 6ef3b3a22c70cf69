skelcast_test(clustering USES clustering daemon NEEDS skelcast skelcast-survey)
