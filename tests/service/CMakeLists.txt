skelcast_test(service USES daemon doctor NEEDS skelcast)
