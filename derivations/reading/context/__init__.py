"""What is known at a point of a document, and how prose and displays add to it."""
