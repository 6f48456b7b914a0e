"""sincfit behind the interfaces of other libraries."""
