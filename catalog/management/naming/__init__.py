"""The parts of the `build_names` command."""
