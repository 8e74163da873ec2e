"""From a spec to cases: recipes, the values that fill them, and the plan of a cell."""
