"""The page that presents a pipeline's results."""
