"""Running seeds, results on disk, benchmark suites and the report."""
