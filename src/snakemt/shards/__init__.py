"""Token ids on disk, and the order in which a model reads them."""
