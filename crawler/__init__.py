"""The fetcher node. Private: users import `crawlstream`."""
