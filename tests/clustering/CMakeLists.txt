skelcast_test(clustering USES clustering NEEDS skelcast skelcast-survey)
