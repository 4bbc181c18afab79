#!/usr/bin/env python
from catalog.management.cli import main

if __name__ == "__main__":
    main()
