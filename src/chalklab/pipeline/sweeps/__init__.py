"""`chalklab run`: one experiment, or many points of one."""
