"""The `patchatlas` command: its subcommands, and what they share."""
