"""What to fetch and when. Private: users import `crawlstream`."""
