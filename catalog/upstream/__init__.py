"""The symbol index: build it from wheels, and look names up in any indexed release."""
