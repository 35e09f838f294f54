"""The subcommands of `cogcast`."""
