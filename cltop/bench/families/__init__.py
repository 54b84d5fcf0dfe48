"""One module for each family of tests. They run in the measuring child."""
