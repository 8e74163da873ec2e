"""One adapter for each backend. Its known failures are data, in `known/`."""
