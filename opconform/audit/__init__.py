"""The harness tested on kernels whose verdict is known: planted faults and honest variants."""
