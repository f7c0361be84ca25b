"""The output of a job: storage, parts, statistics and export."""
