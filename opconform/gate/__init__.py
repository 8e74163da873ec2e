"""The gate: planning cells, running them under pytest in a sandbox, and the verdict on a run."""
