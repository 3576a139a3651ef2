"""From a failure to a fix: blame, probes and the edit. Candidates come from `matching`."""
