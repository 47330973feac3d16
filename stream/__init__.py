"""Records, the log, the processing steps and the Parquet sink. Private: users import `crawlstream`."""
