"""The attractor behind a record: delay embeddings, and what can be measured on them."""
