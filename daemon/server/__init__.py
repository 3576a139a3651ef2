"""The process and its transports: from a request to a tool's function, and back."""
