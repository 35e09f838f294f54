"""The jobs of the workflow. Each module's `run` reads files, calls the package and writes files."""
