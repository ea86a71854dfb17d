"""One module for each subcommand, each with `configure` and `run`."""
