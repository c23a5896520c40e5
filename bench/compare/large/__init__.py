"""The figures of docs/large-data.md: time to quality, and the cost of streamed input."""
