"""One declaration for each operator, and a file for each family."""
