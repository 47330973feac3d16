"""Writes rules from sample pages. docs/records.md explains the methods."""
