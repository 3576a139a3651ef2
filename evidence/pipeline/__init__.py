"""From paths to records: find, read, place, date and seal."""
