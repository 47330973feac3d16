"""Wrappers: rules that turn a site's pages into records, and ways to learn those rules."""
