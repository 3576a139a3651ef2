"""What a suite knows besides its locators: its helpers, examples, flakes, and a change's reach."""
