"""Read what people paste when they ask for help: listings, lock files, configs, tracebacks and prose."""
