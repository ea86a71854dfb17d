"""Ways to check a room from outside: the walk test, and the log from which it is replayed."""
