"""Tell which model families a write is aimed at."""
