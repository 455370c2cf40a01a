"""Making the strongest model from public speech and an encoder, and keeping it as the user's default."""
