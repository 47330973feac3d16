"""Exact and near-duplicate detection, shared by every processor of a crawl."""
