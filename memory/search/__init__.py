"""One search over keywords, text vectors and picture vectors."""
