"""Times convrun beside other libraries."""
