"""Sums, products, extremes and moments."""

from opconform.backends.standard.table import direct

direct("sum", "cumulative_sum", "mean", "max", "min", "var", "std")
