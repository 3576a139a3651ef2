"""What a test's source says: its imports, where its locators are defined, and what comes next."""
