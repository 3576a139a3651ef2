"""What may be stored: the secret rules, and telling generated text from written text."""
