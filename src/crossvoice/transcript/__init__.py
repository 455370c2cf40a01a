"""What was said, and when: recognition, forced alignment, syllables and word error rates."""
